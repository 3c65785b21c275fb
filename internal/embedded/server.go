// Package embedded runs the real Temporal server inside this process, so that a job needs
// nothing installed. It is the only package that imports the server.
package embedded

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"net/url"
	"time"

	"go.temporal.io/sdk/client"
	sdklog "go.temporal.io/sdk/log"
	"go.temporal.io/server/common/cluster"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/dynamicconfig"
	"go.temporal.io/server/common/log"
	"go.temporal.io/server/common/membership/static"
	"go.temporal.io/server/common/metrics"
	sqliteplugin "go.temporal.io/server/common/persistence/sql/sqlplugin/sqlite"
	"go.temporal.io/server/common/primitives"
	"go.temporal.io/server/common/testing/freeport"
	"go.temporal.io/server/schema/sqlite"
	"go.temporal.io/server/temporal"
)

const (
	loopback    = "127.0.0.1"
	clusterName = "active"
)

// The server's own worker service is left out: only schedules and housekeeping need it.
var services = []string{string(primitives.FrontendService), string(primitives.HistoryService), string(primitives.MatchingService)}

var tuning = dynamicconfig.StaticClient{
	dynamicconfig.EnableServerVersionCheck.Key(): false, // it would call temporal.io
	// The default of 20 puts 50 ms between any two tasks.
	dynamicconfig.TransferProcessorMaxPollRPS.Key(): 1000,
	// No timer fires sooner than this; the default of a second would slow every retry.
	dynamicconfig.TimerProcessorMaxTimeShift.Key():          100 * time.Millisecond,
	dynamicconfig.MatchingNumTaskqueueReadPartitions.Key():  1,
	dynamicconfig.MatchingNumTaskqueueWritePartitions.Key(): 1,
}

// A Server is a running Temporal server that only its own Client can reach.
type Server struct {
	Client client.Client
	// Addresses are where its services listen.
	Addresses []string
	server    temporal.Server
}

// sqliteConfig describes the database in a file. A killed process loses nothing; a loss of
// power may lose the last steps, which then run again.
func sqliteConfig(file string) *config.SQL {
	return &config.SQL{
		PluginName:        sqliteplugin.PluginName,
		DatabaseName:      (&url.URL{Path: file}).EscapedPath(),
		ConnectAttributes: map[string]string{"mode": "rwc", "journal_mode": "wal", "synchronous": "normal"},
	}
}

// CreateDatabase makes the file that a server keeps its state in.
func CreateDatabase(file string) error {
	if err := sqlite.SetupSchema(sqliteConfig(file)); err != nil {
		return err
	}
	namespace, err := sqlite.NewNamespaceConfig(clusterName, client.DefaultNamespace, false, nil)
	if err != nil {
		return err
	}
	return sqlite.CreateNamespaces(sqliteConfig(file), namespace)
}

// Start runs a silent server on free loopback ports, with its state in a file that
// [CreateDatabase] made and no other process is using.
func Start(file string) (*Server, error) {
	settings := &config.Config{
		Global: config.Global{Membership: config.Membership{BroadcastAddress: loopback}},
		Persistence: config.Persistence{
			DefaultStore: "state", VisibilityStore: "state", NumHistoryShards: 1,
			DataStores: map[string]config.DataStore{"state": {SQL: sqliteConfig(file)}},
		},
		Services: map[string]config.Service{},
	}
	hosts := map[primitives.ServiceName]static.Hosts{}
	for _, name := range temporal.DefaultServices { // even one that does not run needs an address
		port := freeport.MustGetFreePort()
		settings.Services[name] = config.Service{RPC: config.RPC{GRPCPort: port, BindOnIP: loopback}}
		hosts[primitives.ServiceName(name)] = static.SingleLocalHost(fmt.Sprintf("%s:%d", loopback, port))
	}
	frontend := hosts[primitives.FrontendService].Self
	settings.PublicClient.HostPort = frontend
	settings.ClusterMetadata = &cluster.Config{
		FailoverVersionIncrement: 10, MasterClusterName: clusterName, CurrentClusterName: clusterName,
		ClusterInformation: map[string]cluster.ClusterInformation{
			clusterName: {Enabled: true, InitialFailoverVersion: 1, RPCAddress: frontend},
		},
	}
	private, err := newPrivateTLS()
	if err != nil {
		return nil, err
	}
	server, err := temporal.NewServer(
		temporal.WithConfig(settings),
		temporal.ForServices(services),
		temporal.WithStaticHosts(hosts),
		temporal.WithDynamicConfigClient(tuning),
		temporal.WithTLSConfigFactory(private),
		temporal.WithLogger(log.NewNoopLogger()),
		temporal.WithCustomMetricsHandler(metrics.NoopMetricsHandler),
	)
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		return nil, err
	}
	c, err := dial(frontend, private.config)
	if err != nil {
		return nil, err
	}
	started := &Server{Client: c, server: server}
	for _, name := range services {
		started.Addresses = append(started.Addresses, hosts[primitives.ServiceName(name)].Self)
	}
	return started, nil
}

func dial(address string, private *tls.Config) (client.Client, error) {
	return client.Dial(client.Options{
		HostPort:                address,
		ConnectionOptions:       client.ConnectionOptions{TLS: private, GrpcCompression: &client.GrpcCompressionNone{}},
		Logger:                  sdklog.NewStructuredLogger(slog.New(slog.DiscardHandler)),
		WorkerHeartbeatInterval: -1,
	})
}

// Stop takes about a second. A process that is about to exit need not call it.
func (s *Server) Stop() error {
	s.Client.Close()
	return s.server.Stop()
}
