package cl

import (
	"strings"
	"unicode"
)

// BuildOption changes how [Device.Build] compiles.
type BuildOption struct {
	kind        optionKind
	name, value string
}

type optionKind int

const (
	defineOption optionKind = iota + 1
	flagsOption
	fileOption
)

// WithDefine defines a macro, as a #define above the source would. The value may
// hold spaces, but must be one line.
func WithDefine(name, value string) BuildOption { return BuildOption{defineOption, name, value} }

// WithFlags adds options for the compiler, such as "-w -cl-mad-enable".
func WithFlags(flags string) BuildOption { return BuildOption{kind: flagsOption, value: flags} }

// WithFileName sets what the compiler's messages call the source. No file is read.
func WithFileName(name string) BuildOption { return BuildOption{kind: fileOption, name: name} }

// newRecipe runs before nearly every launch, so it uses no regular expression, and
// seldom allocates more than once.
func newRecipe(source string, options []BuildOption) (recipe, error) {
	r := recipe{source: source, file: "program.cl"}
	defines := make([]byte, 0, 1024) // on the stack
	for _, option := range options {
		if err := option.check(); err != nil {
			return recipe{}, err
		}
		switch option.kind {
		case defineOption:
			for _, part := range [...]string{"#define ", option.name, " ", option.value, "\n"} {
				defines = append(defines, part...)
			}
		case flagsOption:
			if r.flags != "" {
				r.flags += " "
			}
			r.flags = strings.TrimSpace(r.flags + option.value)
		case fileOption:
			r.file = option.name
		}
	}
	r.defines = string(defines)
	return r, nil
}

func (o BuildOption) check() error {
	const op = "build"
	switch o.kind {
	case defineOption:
		if !isMacroName(o.name) {
			return badArgument(op, "%q is not the name of a macro", o.name)
		}
		if strings.ContainsAny(o.value, "\r\n\x00") || strings.HasSuffix(strings.TrimSpace(o.value), `\`) {
			return badArgument(op, "the value of %s is not one line", o.name)
		}
	case flagsOption:
		if strings.ContainsRune(o.value, 0) {
			return badArgument(op, "the flags hold a zero byte")
		}
	case fileOption:
		if o.name == "" || strings.ContainsFunc(o.name, unicode.IsControl) {
			return badArgument(op, "%q is not a file's name", o.name)
		}
	default:
		return badArgument(op, "an option is the zero BuildOption")
	}
	return nil
}

// isMacroName accepts an identifier, with or without parameters such as "(a, ...)".
func isMacroName(text string) bool {
	name, parameters, opened := strings.Cut(text, "(")
	parameters, closed := strings.CutSuffix(parameters, ")")
	return name != "" && !isDigit(rune(name[0])) && opened == closed &&
		!strings.ContainsFunc(name, func(r rune) bool { return !isWordCharacter(r) }) &&
		!strings.ContainsFunc(parameters, func(r rune) bool { return !isWordCharacter(r) && r != ',' && r != ' ' && r != '.' })
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func isWordCharacter(r rune) bool {
	return 'A' <= r && r <= 'Z' || 'a' <= r && r <= 'z' || r == '_' || isDigit(r)
}
