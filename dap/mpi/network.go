package mpi

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// secretVariable carries the job's secret, which a command line would show to every user.
// Open MPI forwards names with this prefix to other nodes, and the other launchers forward everything.
const secretVariable = "OMPI_CUDALENS_SECRET"

const greetingTimeout = 30 * time.Second

// listenLocally opens an abstract socket, which leaves no file behind however the job ends.
// Both ends check with sameUser who is on the other.
func listenLocally() (net.Listener, error) {
	return net.Listen("unix", "@cudalens-"+rand.Text())
}

func dialLocally(socket string) (net.Conn, error) {
	conn, err := net.DialTimeout("unix", socket, greetingTimeout)
	if err == nil && !sameUser(conn) {
		return nil, errors.Join(errors.New("the job belongs to another user"), conn.Close())
	}
	return conn, err
}

func sameUser(conn net.Conn) (same bool) {
	raw, err := conn.(*net.UnixConn).SyscallConn()
	if err != nil {
		return false
	}
	_ = raw.Control(func(fd uintptr) {
		peer, err := unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED)
		same = err == nil && int(peer.Uid) == os.Geteuid()
	})
	return same
}

// listenForNodes listens on one address of this machine, for peers that know the secret.
func listenForNodes(address, secret string) (net.Listener, error) {
	if _, _, err := net.SplitHostPort(address); err != nil {
		address = net.JoinHostPort(address, "0")
	}
	listener, err := tls.Listen("tcp", address, sealed(secret))
	if err == nil && listener.Addr().(*net.TCPAddr).IP.IsUnspecified() {
		err = errors.Join(errors.New("it names no single interface"), listener.Close())
	}
	if err != nil {
		return nil, fmt.Errorf("cannot listen on rankNetwork (%w); set it to an address of this machine that the other nodes reach", err)
	}
	return listener, nil
}

func dialNode(ctx context.Context, address, secret string) (net.Conn, error) {
	dialer := tls.Dialer{NetDialer: &net.Dialer{Timeout: greetingTimeout}, Config: sealed(secret)}
	return dialer.DialContext(ctx, "tcp", address)
}

// sealed is TLS in which both ends derive one key from the secret and accept no other, so the secret is never sent.
func sealed(secret string) *tls.Config {
	seed := sha256.Sum256([]byte(secret))
	key := ed25519.NewKeyFromSeed(seed[:])
	certificate, _ := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, key.Public(), key)
	return &tls.Config{
		MinVersion:             tls.VersionTLS13,
		Certificates:           []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}},
		ClientAuth:             tls.RequireAnyClientCert,
		SessionTicketsDisabled: true,
		// VerifyConnection takes the place of the check for a name and an authority.
		InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			if len(state.PeerCertificates) == 0 || !key.Public().(ed25519.PublicKey).Equal(state.PeerCertificates[0].PublicKey) {
				return errors.New("the peer does not know this job's secret")
			}
			return nil
		},
	}
}
