package cli

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/internal/app/cli/console"
)

// manualEnd is the part of the manual page that no command declares.
const manualEnd = `.SH EXIT STATUS
.TP
0
Success.
.TP
1
The work failed, or was interrupted.
.TP
2
A wrong call: an unknown command, flag or stage, or a value out of range.
.SH ENVIRONMENT
.TP
.B CLKIT_DEVICE
The default for \fB\-\-device\fR.
.TP
.B CLKIT_CACHE_DIR
Where compiled programs are kept, in place of the user's cache folder.
.TP
.B CLKIT_OPENCL_LIBRARY
The OpenCL library to load, or \fBnone\fR.
.TP
.B CLKIT_TUNE
Overrides of the schedule and of tile sizes.
.SH SEE ALSO
\fBclkit stages\fR describes the stages of a chain.
The full manual is in \fI/usr/share/doc/clkit\fR, or beside the program.
`

// Manual returns the manual page, in roff, made from the commands' declarations.
func Manual(version string, date time.Time) string {
	app := newApp(new(console.Console))
	var page strings.Builder
	fmt.Fprintf(&page, ".TH CLKIT 1 %s \"clkit %s\" \"User Commands\"\n.nh\n.ad l\n", date.UTC().Format(time.DateOnly), roff(version))
	fmt.Fprintf(&page, ".SH NAME\nclkit \\- %s\n.SH SYNOPSIS\n%s\n.SH DESCRIPTION\n", roff(app.Usage), roff(app.UsageText))
	writeProse(&page, app.Description)
	page.WriteString(".SH OPTIONS\nEvery command takes these.\n")
	writeFlags(&page, app.Flags)
	page.WriteString(".SH COMMANDS\n")
	for _, command := range commands(new(console.Console)) { // not app's, which repeat the common flags
		fmt.Fprintf(&page, ".SS %s\n%s.\n", command.Name, roff(strings.ToUpper(command.Usage[:1])+command.Usage[1:]))
		writeVerbatim(&page, command.UsageText)
		writeProse(&page, command.Description)
		writeFlags(&page, command.VisibleFlags())
	}
	return page.String() + manualEnd
}

// writeProse lets paragraphs be filled, but for those that have indented lines.
func writeProse(page io.Writer, text string) {
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		if strings.Contains("\n"+paragraph, "\n ") {
			writeVerbatim(page, paragraph)
		} else {
			fmt.Fprintf(page, ".PP\n%s\n", roff(paragraph))
		}
	}
}

func writeVerbatim(page io.Writer, text string) { fmt.Fprintf(page, ".PP\n.nf\n%s\n.fi\n", roff(text)) }

func writeFlags(page io.Writer, flags []cli.Flag) {
	for _, flag := range flags {
		form, meaning, _ := strings.Cut(flag.String(), "\t")
		fmt.Fprintf(page, ".TP\n\\fB%s\\fR\n%s\n", roff(form), roff(meaning))
	}
}

// roff escapes text, so that no line is a request and commands can be copied from the page.
func roff(text string) string {
	return strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "~", `\(ti`, "^", `\(ha`, "\n.", "\n\\&.").Replace("\n" + text)[1:]
}
