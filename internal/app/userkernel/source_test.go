package userkernel

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"testing/iotest"
)

func sourceOf(t *testing.T, files map[string]string) *source {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	s, err := readSource("k.cl", nil)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// A compiler that skips the first part must still count the last line as the eighth.
func TestIncludesKeepLineNumbers(t *testing.T) {
	s := sourceOf(t, map[string]string{
		"k.cl": "#if 0\r\n#include \"a.h\" // why\r\n#endif\n/*\n#include \"a.h\"\n*/\n#include <absent.h>\nlast",
		"a.h":  "#include \"a.h\"\nint a;",
	})
	const want = `#if 0
#line 1 "a.h"
#line 1 "a.h"

int a;
#line 2 "k.cl"
 // why
#endif
#line 4 "k.cl"
/*
#include "a.h"
*/
#include <absent.h>
last
`
	if s.Text != want {
		t.Errorf("got\n%s", s.Text)
	}
}

func TestEveryDriversLogReadsAlike(t *testing.T) {
	s := sourceOf(t, map[string]string{"k.cl": "one\n  two = x;\n"})
	for _, log := range []string{
		"error: k.cl:2:9 <Spelling=k.cl:1:1>: no x\nDevice pthread failed to build the program\n",
		"./k.cl:2:9: error: no x\n  two = x;\n        ^\nopencl-c.h:77:1: note: candidate\nfloat sin(float);\n1 error generated.\n",
		"k.cl:2:9: fatal error: no x\r\n\x00",
	} {
		if got := s.tidyLog(log); got != "k.cl:2: error: no x\n    2 |   two = x;" {
			t.Errorf("%q became %q", log, got)
		}
	}
	const unplaced = "ptxas fatal   : Unresolved extern function 'f'"
	if got := s.tidyLog("k.cl:1:1: warning: odd\n" + unplaced); !strings.HasSuffix(got, unplaced) {
		t.Errorf("the cause is lost from %q", got)
	}
}

func TestFindingsAreFolded(t *testing.T) {
	s := sourceOf(t, map[string]string{"k.cl": "p[i] = 0;\n"})
	var log strings.Builder
	for _, item := range []int{10, 9, 11} {
		const rest = "\n\tKernel: k\n\tEntity: Global(%d,1,0) Local(0,0,0) Group(0,0,0)\n\tAt line 1 (column 6) of k.cl:\n\t  another line\n\t\n\n"
		fmt.Fprintf(&log, "Invalid write of size 4 at private memory address 0x20%x"+rest, item, item)
		fmt.Fprintf(&log, "Index (%d) exceeds static array size (2)"+rest, item, item)
	}
	findings, cutShort := s.readFindings(log.String()+"Oclgrind: 6 errors generated - suppressing further errors\n", 2)
	const want = "[k.cl:1: index 9 is out of bounds in an array of 2 (work-item 9,1; 3 reports in all)\n    1 | p[i] = 0;]"
	if got := fmt.Sprint(findings); got != want || !cutShort {
		t.Errorf("got %s, cut short: %v", got, cutShort)
	}
}

func TestPrintedTextEndsAtTheMark(t *testing.T) {
	const text = "a zero \x00 and half a mark \x00clk\n"
	whole := text + endMark + "next"
	for _, r := range []io.Reader{strings.NewReader(whole), iotest.OneByteReader(strings.NewReader(whole))} {
		var got strings.Builder
		buffered := bufio.NewReaderSize(r, 16)
		err := copyUntilMark(&got, buffered)
		if rest, _ := io.ReadAll(buffered); err != nil || got.String() != text || string(rest) != "next" {
			t.Errorf("got %q, then %q: %v", &got, rest, err)
		}
	}
}
