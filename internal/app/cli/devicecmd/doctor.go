package devicecmd

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/internal/app/cli/console"
	"github.com/clkit-go/clkit/internal/app/doctor"
	"github.com/clkit-go/clkit/internal/app/work"
)

// answerFlag makes the command the child process that calls a driver for another.
const answerFlag = "answer"

// Doctor declares clkit doctor.
func Doctor(con *console.Console) *cli.Command {
	return &cli.Command{
		Name:      "doctor",
		Usage:     "test OpenCL, and say what to install if it does not work",
		UsageText: "clkit doctor [FLAGS]",
		Description: console.Help("Finds the loader, the drivers and the GPUs, and runs a test kernel on each device,\nor on the one that --device names. The status is 0 if a device works.",
			"clkit doctor", "clkit doctor --device gpu --json"),
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "patience", Value: "30s", Usage: "give up on a driver or a device after this `TIME`, such as 90s or 10m"},
			&cli.StringFlag{Name: answerFlag, Hidden: true},
		},
		Action: command{con}.doctor,
	}
}

func (cmd command) doctor(c *cli.Context) error {
	if c.IsSet(answerFlag) {
		return doctor.Serve(c.Context, c.String(answerFlag), cmd.Stdout)
	}
	patience, err := console.ParseTime(c, "patience")
	if err := cmp.Or(console.NoArguments(c), err); err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	child := doctor.Child{Command: []string{self, c.Command.Name, "--" + answerFlag}, Limit: patience}
	selector := console.Selector(c)
	if strings.EqualFold(selector, work.Host) {
		selector = "" // plain Go needs no doctor
	}
	result, err := doctor.Examine(c.Context, doctor.ThisMachine(child), selector, cmd.showFinding)
	if err == nil && cmd.JSON {
		err = console.WriteJSON(cmd.Stdout, result)
	}
	switch {
	case err != nil:
		return err
	case !result.Works && selector != "":
		return fmt.Errorf("the device %q does not work", selector)
	case !result.Works:
		return errors.New("no OpenCL device works; with --device host, plain Go does the work")
	case result.Device != "":
		cmd.Note("OpenCL works on %s", result.Device)
	}
	return nil
}

func (cmd command) showFinding(f doctor.Finding) {
	if cmd.JSON {
		return
	}
	const columns = "%-8s %-9s %s\n"
	margin := fmt.Sprintf("\n%19s", "")
	fmt.Fprintf(cmd.Stdout, columns, f.Status, f.Topic, strings.ReplaceAll(strings.TrimSpace(f.Text), "\n", margin))
	if f.Advice != "" {
		fmt.Fprintf(cmd.Stdout, columns, "", "", "→ "+f.Advice)
	}
}
