package cli

import (
	"cmp"
	"fmt"
	"regexp"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/internal/app/cli/console"
	"github.com/clkit-go/clkit/internal/opencl/driver"
)

const versionName = "version"

func versionCommand(con *console.Console) *cli.Command {
	return &cli.Command{
		Name:      versionName,
		Usage:     "name this build; --version does the same",
		UsageText: "clkit version [FLAGS]",
		Description: console.Help("Prints the version, the commit, the Go version, the platform, and whether OpenCL\nis built in.",
			"clkit version", "clkit --version --json"),
		Action: func(c *cli.Context) error { return printVersion(con, c) },
	}
}

func printVersion(con *console.Console, c *cli.Context) error {
	if err := console.NoArguments(c); err != nil {
		return err
	}
	info, _ := debug.ReadBuildInfo()
	b := identify(cmp.Or(info, new(debug.BuildInfo)))
	if con.JSON {
		return console.WriteJSON(con.Stdout, b)
	}
	_, err := fmt.Fprintln(con.Stdout, b)
	return err
}

// identity names a build, from what the go command recorded in it.
type identity struct {
	Version  string `json:"version"`
	Commit   string `json:"commit,omitempty"`
	Modified bool   `json:"modified"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
	OpenCL   bool   `json:"opencl"`
}

// untagged matches the version that Go gives a commit without a tag.
var untagged = regexp.MustCompile(`\d{14}-([0-9a-f]{12})$`)

func identify(info *debug.BuildInfo) identity {
	b := identity{Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH, OpenCL: driver.BuiltIn}
	b.Version, b.Modified = strings.CutSuffix(info.Main.Version, "+dirty")
	if b.Version == "" || b.Version == "(devel)" {
		b.Version = "devel"
	}
	// A module that was fetched, and not built in its checkout, has no other trace of its commit.
	if match := untagged.FindStringSubmatch(b.Version); match != nil {
		b.Commit = match[1]
	}
	for _, setting := range info.Settings {
		switch setting.Key {
		case "vcs.revision":
			b.Commit = setting.Value
		case "vcs.modified":
			b.Modified = setting.Value == "true"
		}
	}
	return b
}

func (b identity) String() string {
	var facts []string
	if b.Commit != "" {
		facts = append(facts, fmt.Sprintf("commit %.12s", b.Commit))
	}
	if b.Modified {
		facts = append(facts, "modified")
	}
	openCL := "with OpenCL"
	if !b.OpenCL {
		openCL = "without OpenCL"
	}
	return fmt.Sprintf("clkit %s (%s)", b.Version, strings.Join(append(facts, b.Go, b.Platform, openCL), ", "))
}
