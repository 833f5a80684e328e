package golang_test

import (
	"syscall"
	"testing"

	"autonom/loop/internal/sandbox"
)

const grpcApp = `package app

import (
	"context"
	"net"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health"
	pb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"
)

func Serve(l net.Listener) error {
	s := grpc.NewServer()
	pb.RegisterHealthServer(s, health.NewServer())
	reflection.Register(s)
	return s.Serve(l)
}

func Ask(ctx context.Context, address string) error {
	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer conn.Close()
	_, err = pb.NewHealthClient(conn).Check(ctx, &pb.HealthCheckRequest{})
	return err
}
`

// BenchmarkInspectGRPC downloads gRPC from the host's module proxy, and times Inspect with both versions at hand.
func BenchmarkInspectGRPC(b *testing.B) {
	r := newRepo(b, sandbox.Options{}, files{"go.mod": "module app\n\ngo 1.22\n", "app.go": grpcApp})
	base := r.commit("go get google.golang.org/grpc@v1.65.0 && go mod tidy")
	head := r.commit("go get google.golang.org/grpc@v1.70.0 && go mod tidy")
	b.Log("\n" + summary(r.inspect(base, head)))
	for b.Loop() {
		for _, m := range r.inspect(base, head) {
			if !m.Analysed || m.Direct && len(m.Uses) == 0 {
				b.Fatalf("got %+v", m.Member)
			}
		}
	}
	var usage syscall.Rusage
	must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	b.ReportMetric(float64(usage.Maxrss)/1024, "peak-MiB")
}
