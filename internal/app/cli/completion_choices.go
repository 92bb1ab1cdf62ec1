package cli

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/bench"
	"github.com/clkit-go/clkit/internal/app/cli/labcmd"
	"github.com/clkit-go/clkit/internal/app/cli/tunecmd"
	"github.com/clkit-go/clkit/internal/app/formula"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// An offer is what may stand at the cursor.
type offer struct {
	kind    offerKind
	choices []choice
}

type offerKind string

const (
	offerWords   offerKind = "words"
	offerParts   offerKind = "parts" // of a word that may go on, so no space follows
	offerFiles   offerKind = "files"
	offerFolders offerKind = "folders"
)

type choice struct{ text, meaning string }

func (o *offer) add(text, meaning string) { o.choices = append(o.choices, choice{text, meaning}) }

func offerOf(kind offerKind, texts ...string) offer {
	o := offer{kind: kind}
	for _, text := range texts {
		o.add(text, "")
	}
	return o
}

// after puts what has been typed of a word before each choice for its end.
func (o offer) after(typed string) offer {
	for i := range o.choices {
		o.choices[i].text = typed + o.choices[i].text
	}
	return o
}

// complete reads the words before the cursor as arrange does, and never opens a device.
func complete(app *cli.App, before []string, current string) offer {
	takesValue := valueFlags(app)
	var words []string
	var awaiting string // the flag whose value comes next
	var flagsEnded bool
	for _, word := range before {
		switch {
		case awaiting != "":
			awaiting = ""
		case flagsEnded || !isFlag(word):
			words = append(words, word)
		case word == "--":
			flagsEnded = true
		case takesValue[strings.TrimLeft(word, "-")]:
			awaiting = strings.TrimLeft(word, "-")
		}
	}
	flags := app.Flags
	if len(words) > 0 && app.Command(words[0]) != nil {
		flags = app.Command(words[0]).Flags
	}
	name, value, hasValue := strings.Cut(current, "=")
	switch atFlag := !flagsEnded && strings.HasPrefix(current, "-"); {
	case awaiting != "":
		return completeValue(flags, awaiting, current)
	case atFlag && hasValue:
		return completeValue(flags, strings.TrimLeft(name, "-"), value).after(name + "=")
	case atFlag:
		return completeFlag(flags)
	}
	return completeArgument(app, words, current)
}

func completeFlag(flags []cli.Flag) offer {
	o := offerOf(offerWords)
	for _, flag := range flags {
		if documented, ok := flag.(cli.DocGenerationFlag); ok && isVisible(flag) {
			name := "--" + flag.Names()[0]
			if len(flag.Names()[0]) == 1 {
				name = name[1:]
			}
			o.add(name, strings.ReplaceAll(documented.GetUsage(), "`", ""))
		}
	}
	o.add("--help", "show help")
	return o
}

func isVisible(flag cli.Flag) bool {
	visible, ok := flag.(cli.VisibleFlag)
	return ok && visible.IsVisible()
}

func completeArgument(app *cli.App, words []string, current string) offer {
	o := offerOf(offerWords)
	if len(words) == 0 || slices.Equal(words, []string{"help"}) {
		for _, command := range app.Commands {
			o.add(command.Name, command.Usage)
		}
		if len(words) == 0 {
			o.add("help", "describe a command")
		}
		return o
	}
	switch words[0] {
	case "help", "devices", "doctor":
		return o
	case "completion":
		return offerOf(offerWords, shells...)
	case "lab":
		return offerOf(offerWords, labcmd.Names()...)
	case "tune":
		return offerOf(offerWords, tunecmd.Names()...)
	case "stages":
		return stageNames(offerWords)
	case "eval":
		if len(words) == 1 {
			return completeFunction(current)
		}
	case "bench":
		// One level of the names at a time, as for paths.
		return offerOf(offerParts, slices.DeleteFunc(bench.Names(), func(name string) bool {
			return strings.Count(name, "/") != strings.Count(current, "/")
		})...)
	}
	return offerOf(offerFiles)
}

// completeFunction offers the functions with which an expression may go on.
func completeFunction(typed string) offer {
	o := offerOf(offerParts)
	for _, form := range formula.Functions() {
		name, _, _ := strings.Cut(form, "(")
		o.add(name, form)
	}
	return o.after(strings.TrimRightFunc(typed, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }))
}

// completeValue goes by the flag's line of help.
func completeValue(flags []cli.Flag, name, typed string) offer {
	i := slices.IndexFunc(flags, func(flag cli.Flag) bool { return slices.Contains(flag.Names(), name) })
	if i < 0 {
		return offerOf(offerWords)
	}
	switch stands := placeholder(flags[i]); {
	case stands == "DEVICE":
		return offerOf(offerWords, cl.GPU.String(), cl.CPU.String(), cl.Accelerator.String(), cl.Emulator.String(), work.Host)
	case stands == "STAGES":
		return completeChain(typed)
	case stands == "DIR":
		return offerOf(offerFolders)
	case strings.Contains(stands, "FILE"), name == "arg":
		return offerOf(offerFiles)
	}
	return offerOf(offerWords, listedValues(flags[i])...)
}

var (
	remark    = regexp.MustCompile(` \([^)]*\)`)
	valueList = regexp.MustCompile(`: ((?:[a-z0-9-]+, )*[a-z0-9-]+) or ([a-z0-9-]+)$`)
)

// listedValues returns those with which a flag's help ends, as in ": fast or best".
func listedValues(flag cli.Flag) []string {
	documented, ok := flag.(cli.DocGenerationFlag)
	if !ok {
		return nil
	}
	found := valueList.FindStringSubmatch(remark.ReplaceAllString(documented.GetUsage(), ""))
	if found == nil {
		return nil
	}
	return append(strings.Split(found[1], ", "), found[2])
}

func stageNames(kind offerKind) offer {
	o := offerOf(kind)
	for _, s := range imageops.Catalog() {
		o.add(s.Name, s.Help)
	}
	return o
}

// completeChain offers a stage, one of its parameters, or one of that's choices.
func completeChain(typed string) offer {
	start := strings.LastIndexAny(typed, ",( ") + 1
	name, _, inParameters := strings.Cut(strings.ToLower(typed[start:]), ":")
	if !inParameters {
		return stageNames(offerParts).after(typed[:start])
	}
	start = strings.LastIndexByte(typed, ':') + 1
	o := offerOf(offerParts)
	for _, spec := range stage.All() {
		if spec.Name != name && !slices.Contains(spec.Aliases, name) {
			continue
		}
		for _, p := range spec.Params {
			if !strings.HasPrefix(typed[start:], p.Name+"=") {
				o.add(p.Name+"=", p.Help)
				continue
			}
			for _, value := range p.Choices {
				o.add(p.Name+"="+value, "")
			}
		}
	}
	return o.after(typed[:start])
}
