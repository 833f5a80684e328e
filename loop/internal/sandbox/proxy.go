package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"syscall"

	"golang.org/x/net/netutil"
)

// maxProxyConnections keeps one command from using up autonom's descriptors. Further connections wait.
const maxProxyConnections = 256

// offerProxy, in the supervisor, listens on the sandbox's loopback and hands the listening socket to autonom.
// A socket stays in the network namespace that made it, so no bytes need relaying and no path needs sharing.
func offerProxy() (url string, err error) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return "", err
	}
	defer listener.Close()
	raw, err := listener.SyscallConn()
	if err != nil {
		return "", err
	}
	var sendErr error
	err = raw.Control(func(fd uintptr) {
		sendErr = syscall.Sendmsg(fdProxy, []byte{0}, syscall.UnixRights(int(fd)), nil, 0)
	})
	return "http://" + listener.Addr().String(), errors.Join(err, sendErr)
}

// serveProxy serves handler on the socket that the supervisor offers. Once the command is dead,
// finish cancels open requests and waits for their handlers, so that what they meter is complete.
func serveProxy(ctx context.Context, handler http.Handler, from *os.File, fail func(error)) (finish func()) {
	requests, cancel := context.WithCancel(ctx)
	server := &http.Server{
		Handler:     handler,
		BaseContext: func(net.Listener) context.Context { return requests },
		ErrorLog:    log.New(io.Discard, "", 0),
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		listener, err := receiveListener(from)
		if err == nil {
			err = server.Serve(netutil.LimitListener(listener, maxProxyConnections))
		}
		if !errors.Is(err, io.EOF) { // on EOF the supervisor is gone, and has its own reason
			fail(fmt.Errorf("serving the proxy: %w", err))
		}
	}()
	return func() {
		cancel()
		deadline, release := context.WithTimeout(context.WithoutCancel(ctx), grace)
		defer release()
		if server.Shutdown(deadline) != nil {
			server.Close()
		}
		<-done
	}
}

func receiveListener(from *os.File) (net.Listener, error) {
	conn, err := net.FileConn(from)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	control := make([]byte, syscall.CmsgSpace(4))
	_, n, _, _, err := conn.(*net.UnixConn).ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return nil, err
	}
	messages, err := syscall.ParseSocketControlMessage(control[:n])
	if err != nil || len(messages) != 1 {
		return nil, errors.Join(errors.New("no socket arrived"), err)
	}
	fds, err := syscall.ParseUnixRights(&messages[0])
	if err != nil || len(fds) != 1 {
		return nil, errors.Join(errors.New("no socket arrived"), err)
	}
	file := os.NewFile(uintptr(fds[0]), "proxy listener")
	defer file.Close()
	return net.FileListener(file)
}
