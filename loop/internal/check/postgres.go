package check

import (
	"fmt"
	"net"
	"strconv"
	"syscall"

	"autonom/loop/internal/sandbox"
	"autonom/loop/internal/toolchain"
)

const postgresPort = 5432

// startPostgres makes a cluster unless setup has left one. Its data is thrown away, so nothing waits for the disk.
const startPostgres = `set -e
data=$AUTONOM_SERVICE_DIR/postgres
[ -s "$data/PG_VERSION" ] ||
	"$bin/initdb" -D "$data" -U postgres -A trust -E UTF8 --locale=C.UTF-8 --no-sync --wal-segsize=1 >/dev/null 2>&1 ||
	"$bin/initdb" -D "$data" -U postgres -A trust -E UTF8 --no-locale --no-sync
rm -f "$data/postmaster.pid"
exec "$bin/postgres" -D "$data" -p "$port" -h 127.0.0.1 -k "$TMPDIR" -c fsync=off -c full_page_writes=off \
	-c dynamic_shared_memory_type=mmap -c timezone=UTC -c external_pid_file="$TMPDIR/.postgres.pid"
`

// postgresReady reads the server's own word, which no other server on that port can give.
// The file in TMPDIR shows that postmaster.pid is not an earlier server's.
const postgresReady = `[ -e "$TMPDIR/.postgres.pid" ] && grep -q '^ready' "$AUTONOM_SERVICE_DIR/postgres/postmaster.pid"`

// postgres describes the built-in PostgreSQL, and the settings that lead clients to it. port may be 0.
func (r *Runner) postgres(port int) (service sandbox.Service, env []string, err error) {
	programs := toolchain.Postgres(r.Workspace.Paths)
	if programs.Dir == "" {
		return service, nil, &Fault{
			What: "This repository needs PostgreSQL, and its server is not installed where autonom runs.",
			Next: "Install it (`apt install postgresql`), or put `initdb` and `postgres` on autonom's `PATH`.",
		}
	}
	if uid, _ := r.Workspace.Sandbox.Owner(); uid == 0 {
		return service, nil, &Fault{What: "PostgreSQL does not run as root, as it would with `--sandbox none`.", Next: "Use the sandbox, or run autonom as another user."}
	}
	r.Workspace.UseFiles(programs.Files...)
	if port == 0 && r.Workspace.Isolated() {
		port = postgresPort
	} else if port == 0 {
		// The usual port may belong to the user's own database.
		if port, err = freePort(); err != nil {
			return service, nil, fmt.Errorf("finding a port for PostgreSQL: %w", err)
		}
	}
	service = sandbox.Service{
		Shell: fmt.Sprintf("bin=%s port=%d\n%s", Quote(programs.Dir), port, startPostgres),
		Port:  port, Ready: postgresReady, Stop: syscall.SIGINT,
	}
	return service, []string{
		fmt.Sprintf("DATABASE_URL=postgresql://postgres:postgres@127.0.0.1:%d/postgres?sslmode=disable", port),
		"PGHOST=127.0.0.1", "PGPORT=" + strconv.Itoa(port), "PGUSER=postgres", "PGPASSWORD=postgres", "PGDATABASE=postgres", "PGSSLMODE=disable",
	}, nil
}

func freePort() (int, error) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}
