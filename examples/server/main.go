// Server makes thumbnails of the images that are posted to it, or runs any other
// -chain, and answers with PNG. All requests share one device and one runner.
//
//	go run ./examples/server
//	curl --data-binary @testdata/sample.png -o thumbnail.png localhost:8080
package main

import (
	"flag"
	"log"
	"net/http"
	"os"
	"time"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/pipeline"
)

const thumbnail = "fit:400:400"

func main() {
	address := flag.String("listen", "localhost:8080", "the address to serve")
	chain := flag.String("chain", thumbnail, "the stages to run")
	flag.Parse()
	log.Fatal(serve(*address, *chain))
}

func serve(address, chain string) error {
	dev, err := cl.Open(os.Getenv("CLKIT_DEVICE"))
	if err != nil {
		return err
	}
	defer dev.Close()
	handler, err := newHandler(dev, chain)
	if err != nil {
		return err
	}
	// The time limits keep a slow client from holding its connection for ever.
	server := &http.Server{Addr: address, Handler: handler, ReadTimeout: time.Minute, WriteTimeout: 2 * time.Minute}
	return server.ListenAndServe()
}

// newHandler returns a handler that lives as long as dev.
func newHandler(dev *cl.Device, chain string) (http.Handler, error) {
	p, err := pipeline.Parse(chain)
	if err != nil {
		return nil, err
	}
	// An upload may hold floats, and a PNG cannot.
	runner, err := p.WithDepth(imageops.Uint8).On(dev)
	if err != nil {
		return nil, err
	}
	routes := http.NewServeMux()
	routes.Handle("POST /", &filter{runner: runner, turns: make(chan struct{}, maxAtOnce)})
	return routes, nil
}
