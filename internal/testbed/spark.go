package testbed

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"time"
)

// The Hudi releases in maven/hudi.xml.
const (
	Hudi0 = "0.15.0"
	Hudi1 = "1.1.1"
)

// Options are settings of Spark or of one of its readers and writers.
type Options map[string]string

// With returns a copy of o in which more takes precedence.
func (o Options) With(more Options) Options {
	merged := Options{}
	maps.Copy(merged, o)
	maps.Copy(merged, more)
	return merged
}

// Data is a file, a folder or a table, as Spark's DataFrame reader and writer take it.
type Data struct {
	Format  string  `json:"format"`
	Path    string  `json:"path"`
	Schema  string  `json:"schema,omitempty"`
	Options Options `json:"options,omitempty"`
}

// A Request is one SQL statement.
type Request struct {
	SQL string `json:"sql"`
	// Views are read afresh, under the names that the statement uses.
	Views map[string]Data `json:"views,omitempty"`
	// Save appends the result to a file or table, instead of returning it.
	Save *Data `json:"save,omitempty"`
	// Conf and Zone, the JVM's time zone, hold for this statement only.
	Conf Options `json:"conf,omitempty"`
	Zone string  `json:"zone,omitempty"`
	// Timeout, if set, ends a Spark that hangs.
	Timeout time.Duration `json:"-"`
}

// A Reply is the result of a statement.
type Reply struct {
	// Schema is DDL, such as "id bigint, tags array<string>".
	Schema string `json:"schema"`
	// Rows are JSON objects.
	Rows []string `json:"rows"`
}

// Spark is a running Spark with one Hudi bundle. It is safe for concurrent use, and runs one
// statement at a time. It ends with the process that started it.
type Spark struct {
	Hudi string // the bundle's release

	dir      string
	cmd      *exec.Cmd
	mu       sync.Mutex
	requests io.WriteCloser
	replies  *json.Decoder
}

// StartSpark starts Spark in UTC, with conf on top of what Hudi needs. It does not wait for the
// session: the first statement does.
func StartSpark(hudi string, conf Options) (*Spark, error) {
	python, err := Python()
	if err != nil {
		return nil, err
	}
	jars, err := maven("hudi")
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "lakeferry-spark-")
	if err != nil {
		return nil, err
	}
	s := &Spark{Hudi: hudi, dir: dir}
	err = s.start(python, Options{
		"spark.master":                    "local[2]",
		"spark.driver.extraClassPath":     filepath.Join(jars, "hudi-spark3.5-bundle_2.12-"+hudi+".jar"),
		"spark.serializer":                "org.apache.spark.serializer.KryoSerializer",
		"spark.sql.extensions":            "org.apache.spark.sql.hudi.HoodieSparkSessionExtension",
		"spark.sql.catalog.spark_catalog": "org.apache.spark.sql.hudi.catalog.HoodieCatalog",
		"spark.sql.session.timeZone":      "UTC",
		"spark.local.dir":                 dir,
		"spark.driver.host":               "127.0.0.1",
		"spark.ui.enabled":                "false",
		"spark.ui.showConsoleProgress":    "false",
	}.With(conf))
	if err != nil {
		_ = os.RemoveAll(dir)
		return nil, fmt.Errorf("start Spark with Hudi %s: %w", hudi, err)
	}
	return s, nil
}

func (s *Spark) start(python string, conf Options) error {
	confJSON, err := json.Marshal(conf)
	if err != nil {
		return err
	}
	// Hudi's timeline server would listen on every interface. This file reaches all writers,
	// also SQL statements and procedures, which take no options.
	defaults := []byte("hoodie.embed.timeline.server=false\n")
	if err := os.WriteFile(filepath.Join(s.dir, "hudi-defaults.conf"), defaults, 0o644); err != nil {
		return err
	}
	log, err := os.Create(s.logPath())
	if err != nil {
		return err
	}
	defer log.Close()

	s.cmd = exec.Command(python, File("spark_server.py"), string(confJSON))
	s.cmd.Dir, s.cmd.Stderr = s.dir, log
	s.cmd.Env = append(os.Environ(), "HUDI_CONF_DIR="+s.dir,
		"SPARK_LOCAL_IP=127.0.0.1", "AWS_EC2_METADATA_DISABLED=true", "TZ=UTC",
		"LC_ALL=C.UTF-8") // the JVM takes the encoding of file names from the locale
	if s.requests, err = s.cmd.StdinPipe(); err != nil {
		return err
	}
	replies, err := s.cmd.StdoutPipe()
	if err != nil {
		return err
	}
	s.replies = json.NewDecoder(replies)
	return s.cmd.Start()
}

func (s *Spark) logPath() string { return filepath.Join(s.dir, "spark.log") }

// Do runs one statement.
func (s *Spark) Do(request Request) (Reply, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if request.Timeout > 0 {
		// The JVM ends with its Python, and the read below then fails.
		defer time.AfterFunc(request.Timeout, func() { _ = s.cmd.Process.Kill() }).Stop()
	}
	var reply struct {
		Reply
		Error *string `json:"error"`
	}
	err := json.NewEncoder(s.requests).Encode(request)
	if err == nil {
		err = s.replies.Decode(&reply)
	}
	if err != nil {
		log, _ := os.ReadFile(s.logPath())
		return Reply{}, fmt.Errorf("the Spark with Hudi %s has ended or timed out: %w\n%s", s.Hudi, err, tail(log))
	}
	if reply.Error != nil {
		return Reply{}, fmt.Errorf("in Spark with Hudi %s: %s\n%s", s.Hudi, request.SQL, withoutFrames(*reply.Error))
	}
	return reply.Reply, nil
}

// withoutFrames keeps each cause of a Java stack trace, with its innermost frames.
func withoutFrames(trace string) string {
	return outerFrames.ReplaceAllString(trace, "$1")
}

var outerFrames = regexp.MustCompile(`((?:\n\tat .*){4})(?:\n\tat .*)+`)

// Close ends Spark and removes its scratch files.
func (s *Spark) Close() error {
	return errors.Join(s.requests.Close(), s.cmd.Wait(), os.RemoveAll(s.dir))
}
