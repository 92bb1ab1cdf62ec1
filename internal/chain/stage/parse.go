package stage

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"strings"
	"unicode"
)

// MaxText is the longest chain that Parse reads, in bytes.
const MaxText = 1 << 16

// MaxWeightsFile is the most bytes that a file of weights may have.
const MaxWeightsFile = 1 << 20

// SyntaxError is a mistake at a place in a chain's text.
type SyntaxError struct {
	Offset, Length int
	Err            error
}

func (e *SyntaxError) Error() string { return e.Err.Error() }

// Parser reads chains:
//
//	chain = stage {"," stage}
//	stage = name {":" [name "="] value} ["(" [chain] ")"]
type Parser struct {
	// ReadImage and ReadWeights open the files that a chain names. Where one is
	// nil, naming such a file is a mistake.
	ReadImage   func(name string) (image.Image, error)
	ReadWeights func(name string) (Matrix, error)
	// Extra holds a user's stages, which hide built-in ones of the same name.
	Extra []Call
}

// Parse returns the chain that text describes. A mistake in the text is a
// *SyntaxError, and is found before any file is read.
func (p Parser) Parse(text string) (Chain, error) {
	if len(text) > MaxText {
		return nil, &SyntaxError{MaxText, 1, fmt.Errorf("the chain is past the limit of %d bytes", MaxText)}
	}
	dryRun := scanner{Parser: p, text: text}
	if chain, err := dryRun.all(); err != nil || !dryRun.namesFiles {
		return chain, err
	}
	return (&scanner{Parser: p, text: text, loaded: map[fileKey]value{}}).all()
}

type fileKey struct {
	kind Type
	name string
}

type scanner struct {
	Parser
	text       string
	at         int
	stages     int
	namesFiles bool
	loaded     map[fileKey]value // nil while files are not to be read
}

// token is a word or value, and where it stands.
type token struct {
	text       string
	start, end int
}

func (t token) fail(err error) error {
	return &SyntaxError{Offset: t.start, Length: max(t.end-t.start, 1), Err: err}
}

func (s *scanner) failHere(message string) error {
	return token{start: s.at, end: s.at}.fail(errors.New(message))
}

func (s *scanner) all() (Chain, error) {
	chain, err := s.chain(0)
	if err != nil {
		return nil, err
	}
	if s.peek(')') {
		return nil, s.failHere("this bracket closes nothing")
	}
	if s.at < len(s.text) {
		return nil, s.failHere("expected a comma before the next stage")
	}
	return chain, nil
}

func (s *scanner) chain(nesting int) (Chain, error) {
	var chain Chain
	for more := true; more; more = s.take(',') {
		c, err := s.stage(nesting, len(chain))
		if err != nil {
			return nil, err
		}
		chain = append(chain, c)
	}
	return chain, nil
}

func (s *scanner) stage(nesting, place int) (Call, error) {
	name := s.until(",:()=")
	c, err := s.lookup(name.text)
	if err != nil {
		return c, name.fail(err)
	}
	if c.spec.Kind == Preset {
		expansion := scanner{text: c.spec.Chain, stages: s.stages}
		c.bracket, err = expansion.chain(nesting)
		s.stages = expansion.stages
	} else {
		s.stages++
		err = checkPlace(c.spec, s.stages, nesting, place)
	}
	if err != nil {
		return c, name.fail(err)
	}
	if s.peek('=') {
		return c, s.failHere(fmt.Sprintf("a colon goes between %s and its parameters, not =", c.spec.Name))
	}
	if c.spec.Kind == Branch && len(c.spec.Params) == 0 && s.take(':') {
		return c, cmp.Or(s.operandMistake(c.spec), name.fail(fmt.Errorf("%s takes no parameters, but a chain in brackets", c.spec.Name)))
	}
	given := map[string]bool{}
	for position := 0; s.take(':'); position++ {
		if c, err = s.argument(c, position, given); err != nil {
			return c, err
		}
	}
	if err := c.Check(); err != nil {
		return c, token{start: name.start, end: s.at}.fail(err)
	}
	return s.bracket(c, name, nesting)
}

func (s *scanner) lookup(name string) (Call, error) {
	name = strings.ToLower(name)
	names := Names()
	for _, c := range s.Extra {
		if strings.ToLower(c.spec.Name) == name {
			return c, nil
		}
		names = append(names, c.spec.Name)
	}
	if spec := registry[name]; spec != nil {
		return NewCall(spec), nil
	}
	hint := Suggestion(name, names)
	if words := strings.Fields(name); len(words) > 1 && registry[words[0]] != nil {
		hint = "; commas separate stages, and colons parameters"
	}
	if name == "" {
		return Call{}, errors.New("expected the name of a stage")
	}
	return Call{}, fmt.Errorf("unknown stage %s%s", Excerpt(name), hint)
}

func (s *scanner) bracket(c Call, name token, nesting int) (Call, error) {
	if c.spec.Kind != Branch {
		if s.peek('(') {
			return c, s.failHere(c.spec.Name + " takes no brackets; parameters follow a colon, as in gauss:2")
		}
		return c, nil
	}
	if !s.take('(') {
		return c, name.fail(fmt.Errorf("%s needs a chain in brackets, as in %[1]s(gauss); %[1]s() means the input", c.spec.Name))
	}
	opening := token{start: s.at - 1, end: s.at}
	if !s.peek(')') && s.at < len(s.text) {
		if err := s.operandMistake(c.spec); err != nil {
			return c, err
		}
		var err error
		if c.bracket, err = s.chain(nesting + 1); err != nil {
			return c, err
		}
	}
	if !s.take(')') {
		return c, opening.fail(errors.New("this bracket is never closed"))
	}
	return c, nil
}

// argument reads "name=value", or a bare value for the parameter at position.
func (s *scanner) argument(c Call, position int, given map[string]bool) (Call, error) {
	start := s.at
	name := s.until(`,:()="'`)
	isPathWithEquals := c.spec.Kind == Source && position == 0 && !strings.EqualFold(name.text, "path")
	if isPathWithEquals || !s.take('=') {
		s.at = start
		if name.text = "?"; position < len(c.spec.Params) {
			name.text = c.spec.Params[position].Name
		} else if position > 0 {
			return c, name.fail(fmt.Errorf("%s: too many parameters", c.spec.Name))
		}
	}
	p, err := c.param(strings.ToLower(name.text))
	if err == nil && given[p.Name] {
		err = fmt.Errorf("%s is given twice", p.Name)
	}
	if err != nil {
		return c, name.fail(fmt.Errorf("%s: %w", c.spec.Name, err))
	}
	given[p.Name] = true

	if p.Type == WeightsFile || p.Type == PictureFile {
		return s.file(c, p)
	}
	v := s.until(",:()")
	if c, err = withText(c, p, v.text); err != nil {
		return c, v.fail(fmt.Errorf("%s: %w%s", c.spec.Name, err, respelled(c.spec, p, v.text)))
	}
	return c, nil
}

func withText(c Call, p Param, text string) (Call, error) {
	switch {
	case text == "":
		return c, fmt.Errorf("%s needs a value (%s)", p.Name, p.Range())
	case p.Type == Choice, p.Type == Fill && unicode.IsLetter(rune(text[0])):
		c = c.WithChoice(p.Name, text)
	case p.Type == Weights, p.Type == Transform:
		m, err := parseInlineMatrix(text)
		if err != nil {
			return c, err
		}
		c = c.WithMatrix(p.Name, m, "")
	default:
		digits, inCounts := strings.CutSuffix(strings.ToLower(text), countsSuffix)
		number, err := ParseNumber(digits)
		if err != nil {
			return c, fmt.Errorf("%s: %w", p.Name, err)
		}
		if inCounts {
			c = c.WithCounts(p.Name, number)
		} else {
			c = c.WithNumber(p.Name, number)
		}
	}
	return c, c.err
}

// file reads a file's name and, on the second reading of the chain, the file.
func (s *scanner) file(c Call, p Param) (Call, error) {
	name, err := s.path()
	if err != nil {
		return c, err
	}
	if p.Type == PictureFile && s.ReadImage == nil || p.Type == WeightsFile && s.ReadWeights == nil {
		return c, name.fail(fmt.Errorf("%s: this chain may not read files", c.spec.Name))
	}
	s.namesFiles = true
	key := fileKey{p.Type, name.text}
	v, done := s.loaded[key]
	if !done && s.loaded != nil {
		if v, err = s.load(key); err != nil {
			return c, fmt.Errorf("%s: %w", c.spec.Name, err)
		}
		s.loaded[key] = v
	}
	v.text = name.text
	return c.with(p.Name, v, func(Param) error { return nil }), nil
}

func (s *scanner) load(file fileKey) (v value, err error) {
	if file.kind == PictureFile {
		v.picture, err = s.ReadImage(file.name)
		return v, err
	}
	if v.matrix, err = s.ReadWeights(file.name); err != nil {
		return v, err
	}
	if err := v.matrix.Check(); err != nil {
		return v, fmt.Errorf("%s: %w", file.name, err)
	}
	return v, nil
}

// path reads a file's name: bare, or in quotes within which a doubled quote is one.
func (s *scanner) path() (token, error) {
	if !s.peek('"') && !s.peek('\'') {
		start := s.at
		if rest := s.text[s.at:]; len(rest) > 2 && unicode.IsLetter(rune(rest[0])) && (rest[1:3] == `:\` || rest[1:3] == ":/") {
			s.at += 2 // the colon after a drive letter separates nothing
		}
		end := max(s.until(",:()").end, start)
		if s.peek('(') {
			return token{}, s.failHere("put a file's name in quotes if it has commas, colons or brackets")
		}
		if start == end {
			return token{}, s.failHere("expected the name of a file")
		}
		return token{s.text[start:end], start, end}, nil
	}
	start, quote := s.at, s.text[s.at:s.at+1]
	var parts []string
	for strings.HasPrefix(s.text[s.at:], quote) {
		part, _, closed := strings.Cut(s.text[s.at+1:], quote)
		if !closed {
			return token{}, s.failHere("this quote is never closed")
		}
		parts = append(parts, part)
		s.at += len(part) + 2
	}
	name := token{strings.Join(parts, quote), start, s.at}
	if name.text == "" {
		return name, name.fail(errors.New("expected the name of a file"))
	}
	return name, nil
}

// until reads up to the next of the stop characters, without surrounding spaces.
func (s *scanner) until(stops string) token {
	s.skipSpaces()
	start := s.at
	if i := strings.IndexAny(s.text[start:], stops); i >= 0 {
		s.at += i
	} else {
		s.at = len(s.text)
	}
	text := strings.TrimRightFunc(s.text[start:s.at], unicode.IsSpace)
	return token{text, start, start + len(text)}
}

func (s *scanner) skipSpaces() {
	s.at = len(s.text) - len(strings.TrimLeftFunc(s.text[s.at:], unicode.IsSpace))
}

func (s *scanner) peek(c byte) bool {
	s.skipSpaces()
	return s.at < len(s.text) && s.text[s.at] == c
}

func (s *scanner) take(c byte) bool {
	found := s.peek(c)
	if found {
		s.at++
	}
	return found
}
