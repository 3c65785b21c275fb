package testbed

import (
	"os"
	"os/exec"
	"path/filepath"
)

// Lakeferry is the path of a binary built from the checkout.
type Lakeferry string

// BuildLakeferry compiles the checkout into dir.
func BuildLakeferry(dir string) (Lakeferry, error) {
	binary := filepath.Join(dir, "lakeferry")
	return Lakeferry(binary), Run(Root(), "go", "build", "-o", binary, ".")
}

// Command prepares a run that keeps its state below home. It gets none of the user's environment,
// so it has its defaults and finds no Temporal cluster.
func (l Lakeferry) Command(home string, args ...string) *exec.Cmd {
	cmd := exec.Command(string(l), args...)
	cmd.Dir = home
	cmd.Env = []string{
		"HOME=" + home, "LAKEFERRY_HOME=" + filepath.Join(home, "state"), "TMPDIR=" + os.TempDir(),
		"AWS_EC2_METADATA_DISABLED=true",
	}
	return cmd
}
