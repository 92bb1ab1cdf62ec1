package report

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/clkit-go/clkit/internal/app/lab"
	"github.com/clkit-go/clkit/internal/base/atomicfile"
)

// IndexFile is the page that links to those of several labs.
const IndexFile = "index.html"

// Every page, and every table, has its mark in its first lines.
const (
	PageMark  = `content="default-src 'none'; img-src data:; style-src 'unsafe-inline'"`
	TableMark = "device,lab,experiment,"
)

// PageFile returns the name of a lab's page.
func PageFile(name string) string { return name + ".html" }

// Prepare makes the folder, and returns the error that writing a lab's page there
// would meet, so that it is known before the lab is run.
func Prepare(dir, name string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	return atomicfile.Check(filepath.Join(dir, PageFile(name)))
}

// WriteFiles writes NAME.csv, NAME-EXPERIMENT-N.svg for each plot, and NAME.html.
// Each appears whole or not at all.
func WriteFiles(ctx context.Context, dir string, r *lab.Result) error {
	write := func(name string, produce func(io.Writer) error) error {
		return atomicfile.Write(ctx, filepath.Join(dir, name), produce)
	}
	if err := write(r.Name+".csv", func(w io.Writer) error { return WriteCSV(w, r) }); err != nil {
		return err
	}
	for _, o := range r.Outcomes {
		for i, chart := range o.Charts {
			err := write(fmt.Sprintf("%s-%s-%d.svg", r.Name, o.Name, i+1), func(w io.Writer) error {
				_, err := io.WriteString(w, chart.SVG())
				return err
			})
			if err != nil {
				return err
			}
		}
	}
	return write(PageFile(r.Name), func(w io.Writer) error { return WritePage(w, r) })
}

// WriteIndex writes the [IndexFile] for at least one result.
func WriteIndex(ctx context.Context, dir string, results []*lab.Result) error {
	return atomicfile.Write(ctx, filepath.Join(dir, IndexFile), func(w io.Writer) error {
		return pages().ExecuteTemplate(w, "index", results)
	})
}
