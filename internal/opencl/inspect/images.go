package inspect

import (
	"regexp"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/internal/base/dtype"
)

// ImageUse is what a kernel expects of an image.
type ImageUse struct {
	Type    string        // such as "image2d_t", behind any typedef
	Classes []dtype.Class // of the samples that it reads or writes; none if that is not known
}

var (
	imageFunction = regexp.MustCompile(`^(?:read|write)_image(f|h|i|ui)$`)
	classOfSuffix = map[string]dtype.Class{"f": dtype.Float, "h": dtype.Float, "i": dtype.Signed, "ui": dtype.Unsigned}
	// Without these, or macros from outside, the preprocessor would change nothing.
	macroOrCondition = regexp.MustCompile(`(?m)^[ \t]*#[ \t]*(define|if)`)
)

// Images says how a kernel uses each of its parameters, in helper functions too. Where
// the device cannot expand the source, only what is written out in it is seen.
func (p Program) Images(kernel string, params []Param) ([]ImageUse, error) {
	text, err := p.whole()
	if err != nil {
		return nil, err
	}
	all := tokenize(directive.ReplaceAllString(text, ""))
	if p.HasMacros || strings.Contains(p.Flags, "-D") || macroOrCondition.MatchString(text) {
		if expanded, err := p.preprocess(text, func(code string) string { return code }); err == nil {
			all = expanded
		}
	}
	for i, word := range all {
		all[i] = Unrenamed(word)
	}
	names, bodies := readScope(all), readFunctions(all.bare())
	uses := make([]ImageUse, len(params))
	for i, param := range params {
		uses[i] = ImageUse{names.resolve(declaration{base: param.Type}).base, bodies.classes(kernel, i, nil)}
		slices.Sort(uses[i].Classes)
		uses[i].Classes = slices.Compact(uses[i].Classes)
	}
	return uses, nil
}

// A function has its parameters' names, and its body.
type function struct {
	params []string
	body   tokens
}

// functions holds a program's definitions by name. An overloaded name has several.
type functions map[string][]function

func readFunctions(t tokens) functions {
	all := functions{}
	for len(t) > 1 {
		name := t[0]
		if _, t = t.skip(); !isIdentifier(name) || t.first() != "(" {
			continue
		}
		var list tokens
		if list, t = t.skip(); t.first() != "{" {
			continue
		}
		var f function
		f.body, t = t.skip()
		for _, param := range list.split(",") {
			declarator, _ := param.cut("[")
			f.params = append(f.params, declarator[max(len(declarator)-1, 0):].first())
		}
		all[name] = append(all[name], f)
	}
	return all
}

// classes follows a parameter through the calls that it is passed to. An image cannot
// be assigned or stored, so there is no other way for it to go.
func (all functions) classes(name string, param int, callers []string) (classes []dtype.Class) {
	if found := imageFunction.FindStringSubmatch(name); found != nil && param == 0 {
		return []dtype.Class{classOfSuffix[found[1]]}
	}
	for _, f := range all[name] {
		for i := 1; i < len(f.body) && param < len(f.params) && !slices.Contains(callers, name); i++ {
			if f.body[i] != "(" || !isIdentifier(f.body[i-1]) {
				continue
			}
			list, _ := f.body[i:].skip()
			for place, argument := range list.split(",") {
				for argument.first() == "(" {
					argument, _ = argument.skip()
				}
				if len(argument) == 1 && argument[0] == f.params[param] {
					classes = append(classes, all.classes(f.body[i-1], place, append(slices.Clip(callers), name))...)
				}
			}
		}
	}
	return classes
}
