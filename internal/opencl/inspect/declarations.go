package inspect

import (
	"regexp"
	"slices"
	"strings"
)

// tokens are the words, literals and signs of preprocessed source.
type tokens []string

var token = regexp.MustCompile(`\w+|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])+'|\S`)

func tokenize(text string) tokens { return token.FindAllString(text, -1) }

func isIdentifier(word string) bool {
	return word != "" && (word[0] == '_' || 'a' <= word[0]|0x20 && word[0]|0x20 <= 'z')
}

func isOneOf(word, words string) bool { return slices.Contains(strings.Fields(words), word) }

func (t tokens) first() string {
	if len(t) == 0 {
		return ""
	}
	return t[0]
}

// skip passes one token, or if that opens a bracket all up to its partner, and returns what lay inside.
func (t tokens) skip() (inside, rest tokens) {
	depth := 0
	for i, word := range t {
		switch word {
		case "(", "[", "{":
			depth++
		case ")", "]", "}":
			depth--
		}
		if depth <= 0 {
			return t[min(1, i):i], t[i+1:]
		}
	}
	return nil, nil
}

// cut parts the tokens at the first separator outside brackets.
func (t tokens) cut(separator string) (before, after tokens) {
	for rest := t; len(rest) > 0; _, rest = rest.skip() {
		if rest[0] == separator {
			return t[:len(t)-len(rest)], rest[1:]
		}
	}
	return t, nil
}

func (t tokens) split(separator string) (parts []tokens) {
	for len(t) > 0 {
		var part tokens
		part, t = t.cut(separator)
		parts = append(parts, part)
	}
	return parts
}

// bare returns the tokens without attributes and qualifiers, which only the compiler need understand.
func (t tokens) bare() (kept tokens) {
	for len(t) > 0 {
		switch word := t[0]; strings.TrimPrefix(word, "__") {
		case "attribute__", "_Alignas":
			_, t = t[1:].skip()
		case "const", "volatile", "restrict", "global", "local", "constant", "private", "read_only", "write_only", "read_write":
			t = t[1:]
		default:
			kept, t = append(kept, word), t[1:]
		}
	}
	return kept
}

// A declaration is as much of a name's type as it takes to list the names within it.
type declaration struct {
	name      string
	keyword   string // "struct", "union" or "enum", if the type is written with one
	base      string // the name of the type, such as "real" or "struct node"
	members   []declaration
	hasBody   bool
	rank      int // the dimensions of an array
	isPointer bool

	isFlexible bool // an array whose length is left out
}

// scope holds a program's typedefs by their names, and its structs as "struct TAG".
type scope map[string]declaration

func readScope(t tokens) scope {
	s := scope{}
	for t = t.bare(); len(t) > 0; {
		switch t[0] {
		case "typedef":
			var statement tokens
			statement, t = t[1:].cut(";")
			for _, d := range s.declare(statement) {
				if d.name != d.base { // C allows "typedef T T"
					s[d.name] = d
				}
			}
		case "struct", "union":
			_, t = s.readType(t)
		default:
			_, t = t.skip()
		}
	}
	return s
}

// readType reads the type with which a declaration opens.
func (s scope) readType(t tokens) (d declaration, rest tokens) {
	const builtIn = "signed unsigned char short int long float double half"
	switch word := t.first(); {
	case isOneOf(word, builtIn):
		for isOneOf(t.first(), builtIn) {
			t = t[1:]
		}
	case strings.HasPrefix(word, "__typeof"):
		_, t = t[1:].skip()
	case isOneOf(word, "struct union enum"):
		if d.keyword, t = word, t[1:]; isIdentifier(t.first()) {
			d.base, t = word+" "+t[0], t[1:]
		}
		if d.hasBody = t.first() == "{"; d.hasBody {
			var body tokens
			body, t = t.skip()
			for _, statement := range body.split(";") {
				d.members = append(d.members, s.declare(statement)...)
			}
			s[d.base] = d
		}
	case word != "":
		d.base, t = word, t[1:]
	}
	return d, t
}

// declare returns the names in a statement such as "real x, y[3]".
func (s scope) declare(statement tokens) (declared []declaration) {
	d, rest := s.readType(statement)
	if len(rest) == 0 && d.hasBody && d.base == "" && d.keyword != "enum" {
		return []declaration{d} // an anonymous struct or union
	}
	for _, declarator := range rest.split(",") {
		named := d
		for len(declarator) > 0 {
			switch word := declarator[0]; {
			case word == "[":
				var length tokens
				length, declarator = declarator.skip()
				named.rank, named.isFlexible = named.rank+1, named.isFlexible || len(length) == 0
				continue
			case word == "*":
				named.isPointer = true
			case isIdentifier(word) && named.name == "":
				named.name = word
			}
			declarator = declarator[1:]
		}
		if named.name != "" {
			declared = append(declared, named)
		}
	}
	return declared
}

// resolve follows typedefs and tags until it meets a body, an array, a pointer or a built-in type.
func (s scope) resolve(d declaration) declaration {
	for range len(s) { // a bound, should the names form a circle
		next, known := s[d.base]
		if !known || d.base == "" || d.hasBody || d.rank > 0 || d.isPointer {
			break
		}
		d = next
	}
	return d
}
