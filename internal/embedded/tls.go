package embedded

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"time"

	"go.temporal.io/server/common/rpc/encryption"
)

// privateTLS makes both ends of every connection show a key that never leaves this process.
// The embedded worker may read and write any of its user's files, and a loopback port is open
// to every user of the machine.
type privateTLS struct{ config *tls.Config }

func newPrivateTLS() (privateTLS, error) {
	const name = "lakeferry"
	public, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return privateTLS{}, err
	}
	template := &x509.Certificate{DNSNames: []string{name}, NotAfter: time.Now().AddDate(100, 0, 0)}
	encoded, err := x509.CreateCertificate(rand.Reader, template, template, public, key)
	if err != nil {
		return privateTLS{}, err
	}
	certificate, err := x509.ParseCertificate(encoded)
	if err != nil {
		return privateTLS{}, err
	}
	trusted := x509.NewCertPool()
	trusted.AddCert(certificate)
	return privateTLS{&tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{encoded}, PrivateKey: key}},
		ServerName:   name,
		RootCAs:      trusted,
		ClientCAs:    trusted,
		ClientAuth:   tls.RequireAndVerifyClientCert,
		MinVersion:   tls.VersionTLS13,
	}}, nil
}

func (p privateTLS) GetInternodeServerConfig() (*tls.Config, error) { return p.config, nil }
func (p privateTLS) GetInternodeClientConfig() (*tls.Config, error) { return p.config, nil }
func (p privateTLS) GetFrontendServerConfig() (*tls.Config, error)  { return p.config, nil }
func (p privateTLS) GetFrontendClientConfig() (*tls.Config, error)  { return p.config, nil }

func (p privateTLS) GetRemoteClusterClientConfig(string) (*tls.Config, error) { return p.config, nil }

func (privateTLS) GetExpiringCerts(time.Duration) (expiring, expired encryption.CertExpirationMap, err error) {
	return nil, nil, nil
}
