package main

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/pipeline"
)

const chain = "gauss,sobel:scale=0.25"

func start(t *testing.T) *httptest.Server {
	handler, err := newHandler(cltest.Device(t), chain)
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func TestEachOfManyClientsGetsItsOwnResult(t *testing.T) {
	server := start(t)
	p, err := pipeline.Parse(chain)
	if err != nil {
		t.Fatal(err)
	}
	var clients errgroup.Group
	for i := range 32 {
		clients.Go(func() error {
			input := image.NewGray(image.Rect(0, 0, 40+i%5, 30))
			_, _ = rand.NewChaCha8([32]byte{byte(i)}).Read(input.Pix) // it cannot fail
			output, err := post(server, input)
			if err != nil {
				return err
			}
			return p.Verify(t.Context(), input, output)
		})
	}
	if err := clients.Wait(); err != nil {
		t.Error(err)
	}
}

func post(server *httptest.Server, img image.Image) (image.Image, error) {
	var upload bytes.Buffer
	if err := png.Encode(&upload, img); err != nil {
		return nil, err
	}
	response, err := server.Client().Post(server.URL, "image/png", &upload)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		message, err := io.ReadAll(response.Body)
		return nil, errors.Join(fmt.Errorf("%s: %s", response.Status, message), err)
	}
	return png.Decode(response.Body)
}

func TestBadUploadsAreTheClientsMistake(t *testing.T) {
	handler := start(t).Config.Handler
	for name, c := range map[string]struct {
		upload string
		want   int
	}{
		"empty":           {"", http.StatusBadRequest},
		"truncated":       {"P5 4 4 255 abc", http.StatusBadRequest},
		"no image":        {"hello", http.StatusUnsupportedMediaType},
		"too many pixels": {"P5 6000 6000 255 ", http.StatusRequestEntityTooLarge},
		"too many bytes":  {"P6 4000 3000 255 " + strings.Repeat("x", 36e6), http.StatusRequestEntityTooLarge},
	} {
		answer := httptest.NewRecorder()
		handler.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, "/", strings.NewReader(c.upload)))
		if answer.Code != c.want {
			t.Errorf("%s: got %d %s, want %d", name, answer.Code, answer.Body, c.want)
		}
	}
}
