// Package formula does the work of "clkit eval". [Parse] checks an expression, [Read]
// reads the files that its names stand for, and [Formula.Evaluate] computes it with package nd.
//
// An nd.Array has its type when a program is compiled, and its integers wrap. So this package
// works on the graph beneath nd, which takes types at run time and can check for overflow.
package formula

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/base/suggest"
	"github.com/clkit-go/clkit/internal/format/phrase"
)

// The limits of an expression.
const (
	MaxBytes      = 4096
	MaxOperations = 256 // operators and calls
)

// A Formula is an expression that has been checked, as far as it can be without its inputs.
type Formula struct {
	// Names are the inputs that it uses, in the order in which it first does.
	Names []string

	root       *term
	source     string
	given      []string
	operations int
}

// A term is an input, a number, or an operation on other terms.
type term struct {
	text   string // as written: for messages, and an input's name
	number any    // an int64, a float64 or a complex64
	op     *operation
	args   []*term
}

var constants = map[string]float64{"pi": math.Pi, "inf": math.Inf(1), "nan": math.NaN()}

// respell parts the tokens that Go has and arithmetic has not, as in a<-1.
var respell = strings.NewReplacer("<-", "< -", "--", "- -", "++", "+ +", "\n", " ", "\r", " ")

// Parse reads an expression that may use the given names. Its errors are wrong calls.
func Parse(text string, given []string) (*Formula, error) {
	switch {
	case len(text) > MaxBytes:
		return nil, work.WrongCall("the expression has %d bytes, past the limit of %d", len(text), MaxBytes)
	case strings.TrimSpace(text) == "":
		return nil, work.WrongCall("the expression is empty")
	case strings.Contains(text, "//") || strings.Contains(text, "/*"): // Go would drop the rest as a comment
		return nil, work.WrongCall("an expression has no // or /*: write floor(a / b) to divide and round down")
	}
	f := &Formula{source: respell.Replace(text), given: given}
	tree, err := parser.ParseExpr(f.source)
	if list, ok := errors.AsType[scanner.ErrorList](err); ok {
		return nil, f.syntaxError(list[0])
	}
	if err == nil {
		f.root, err = f.term(tree)
	}
	if err != nil {
		return nil, work.WrongCall("%w", err)
	}
	return f, nil
}

func (f *Formula) syntaxError(e *scanner.Error) error {
	rest := f.source[min(e.Pos.Offset, len(f.source)):]
	switch {
	case strings.TrimSpace(rest) == "":
		return work.WrongCall("the expression %s ends too soon: an operand or a closing bracket is missing", phrase.Quote(f.source))
	case rest[0] == '=':
		return work.WrongCall("cannot read the expression from %s on: write == to compare, and an axis without its name, as in sum(a, 0)", phrase.Quote(rest))
	}
	return work.WrongCall("cannot read the expression from %s on: %s", phrase.Quote(rest), e.Msg)
}

func (f *Formula) term(e ast.Expr) (*term, error) {
	t := &term{text: f.source[e.Pos()-1 : e.End()-1]}
	switch e := e.(type) {
	case *ast.ParenExpr:
		return f.term(e.X)
	case *ast.Ident:
		return t, f.name(t)
	case *ast.BasicLit:
		return t, t.parseNumber(e.Kind)
	case *ast.UnaryExpr:
		if e.Op == token.ADD {
			return f.term(e.X)
		}
		return t, f.operator(t, e.Op, prefixes, e.X)
	case *ast.BinaryExpr:
		if left, ok := e.X.(*ast.BinaryExpr); ok && compares(e.Op) && compares(left.Op) {
			return nil, fmt.Errorf("%s chains comparisons: join them with &&, as in 0 < a && a < 1", phrase.Quote(t.text))
		}
		return t, f.operator(t, e.Op, operators, e.X, e.Y)
	case *ast.StarExpr: // the second half of **
		return nil, fmt.Errorf("the * in %s has nothing to its left: for a power, write pow(a, b)", phrase.Quote(t.text))
	case *ast.CallExpr:
		if name, ok := e.Fun.(*ast.Ident); ok && !e.Ellipsis.IsValid() {
			return t, f.call(t, name.Name, e.Args)
		}
	}
	return nil, fmt.Errorf("%s is not made of names, numbers, operators and calls such as sum(a, 0)", phrase.Quote(t.text))
}

func compares(op token.Token) bool { return op.Precedence() == token.EQL.Precedence() }

func (f *Formula) name(t *term) error {
	switch number, isConstant := constants[t.text]; {
	case slices.Contains(f.Names, t.text):
	case slices.Contains(f.given, t.text):
		f.Names = append(f.Names, t.text)
	case isConstant:
		t.number = number
	default:
		return fmt.Errorf("%s in the expression has no file: give %s=FILE", phrase.Quote(t.text), t.text)
	}
	return nil
}

func (t *term) parseNumber(kind token.Token) (err error) {
	switch digits := strings.TrimLeft(t.text, "0_"); {
	case kind == token.INT && t.text[0] == '0' && digits != "" && digits[0] <= '9':
		return fmt.Errorf("%s begins with 0, which would make it octal: write %s", t.text, digits)
	case kind == token.INT:
		if t.number, err = strconv.ParseInt(t.text, 0, 64); err != nil {
			return fmt.Errorf("%s does not fit int64: with a decimal point it is a float", phrase.Quote(t.text))
		}
	case kind == token.FLOAT:
		t.number, err = strconv.ParseFloat(t.text, 64)
	case kind == token.IMAG:
		z, err := strconv.ParseComplex(t.text, 64)
		if t.number = complex64(z); err != nil {
			return fmt.Errorf("%s does not fit complex64", phrase.Quote(t.text))
		}
	default:
		return fmt.Errorf("%s is text, and not a number", t.text)
	}
	if err != nil {
		return fmt.Errorf("%s does not fit float64", phrase.Quote(t.text))
	}
	return nil
}

func (f *Formula) operator(t *term, op token.Token, known map[token.Token]*operation, args ...ast.Expr) error {
	switch t.op = known[op]; {
	case op == token.XOR:
		return fmt.Errorf("^ in %s is no power: write pow(a, b)", phrase.Quote(t.text))
	case op == token.AND || op == token.OR || op == token.TILDE:
		return fmt.Errorf("%v in %s is no operator here: write !, && or || for conditions", op, phrase.Quote(t.text))
	case t.op == nil:
		return fmt.Errorf("%v in %s is no operator here", op, phrase.Quote(t.text))
	}
	return f.operands(t, args)
}

func (f *Formula) call(t *term, name string, args []ast.Expr) error {
	var names []string
	for _, op := range functions {
		names = append(names, op.name())
	}
	i := slices.Index(names, name)
	if i < 0 {
		advice := `"clkit help eval" lists them`
		if nearest := suggest.Nearest(name, names); nearest != "" {
			advice = fmt.Sprintf("did you mean %q?", nearest)
		}
		return fmt.Errorf("unknown function %q: %s", name, advice)
	}
	if t.op = functions[i]; !t.op.takes(len(args)) {
		return fmt.Errorf("%s has the wrong number of arguments: write %s", phrase.Quote(t.text), t.op.form)
	}
	return f.operands(t, args)
}

func (f *Formula) operands(t *term, args []ast.Expr) error {
	if f.operations++; f.operations > MaxOperations {
		return fmt.Errorf("the expression is past the limit of %d operators and calls", MaxOperations)
	}
	for _, arg := range args {
		operand, err := f.term(arg)
		if err != nil {
			return err
		}
		t.args = append(t.args, operand)
	}
	return nil
}
