package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/internal/format/codec/profile"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/pipeline"
)

const chain = "gauss,sobel:scale=0.25"

func start(t *testing.T, chain string, readTimeout time.Duration) *httptest.Server {
	handler, err := newHandler(cltest.Device(t), chain)
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewUnstartedServer(handler)
	server.Config.ReadTimeout = readTimeout
	server.Start()
	t.Cleanup(server.Close)
	return server
}

func TestEachOfManyClientsGetsItsOwnResult(t *testing.T) {
	server := start(t, chain, 0)
	p, err := pipeline.Parse(chain)
	if err != nil {
		t.Fatal(err)
	}
	var clients errgroup.Group
	for i := range 32 {
		clients.Go(func() error {
			input := image.NewGray(image.Rect(0, 0, 40+i%5, 30))
			_, _ = rand.NewChaCha8([32]byte{byte(i)}).Read(input.Pix) // it cannot fail
			var upload bytes.Buffer
			if err := png.Encode(&upload, input); err != nil {
				return err
			}
			output, err := post(server, &upload)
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

func post(server *httptest.Server, upload io.Reader) (image.Image, error) {
	response, err := server.Client().Post(server.URL, "application/octet-stream", upload)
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
	handler := start(t, "srgb", 0).Config.Handler
	var damaged strings.Builder
	metadata := imageio.WithMetadata(imageio.Metadata{ICC: profile.AdobeRGB()[:200]})
	if err := imageio.Encode(t.Context(), &damaged, image.NewNRGBA(image.Rect(0, 0, 1, 1)), imageio.PNG, metadata); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		upload string
		want   int
	}{
		"empty":           {"", http.StatusBadRequest},
		"truncated":       {"P5 4 4 255 abc", http.StatusBadRequest},
		"damaged profile": {damaged.String(), http.StatusBadRequest},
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

func TestAPhotoGivesAThumbnail(t *testing.T) {
	photo := image.NewGray(image.Rect(0, 0, 2000, 1000))
	for i := range photo.Pix {
		photo.Pix[i] = byte(i % 2000 / 10)
	}
	var upload bytes.Buffer
	if err := jpeg.Encode(&upload, photo, nil); err != nil {
		t.Fatal(err)
	}
	result, err := post(start(t, thumbnail, 0), &upload)
	if err != nil {
		t.Fatal(err)
	}
	if level, _, _, _ := result.At(300, 100).RGBA(); result.Bounds() != image.Rect(0, 0, 400, 200) || level>>8 < 148 || level>>8 > 152 {
		t.Errorf("got %v, with the level %d where 150 should be", result.Bounds(), level>>8)
	}
}

// stall begins an upload, and stops once the handler is reading it.
func stall(t *testing.T, server *httptest.Server) (answers *bufio.Reader) {
	conn, err := net.Dial("tcp", server.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	fmt.Fprint(conn, "POST / HTTP/1.1\r\nHost: test\r\nContent-Length: 1000\r\nExpect: 100-continue\r\n\r\n")
	answers = bufio.NewReader(conn)
	wantStatus(t, answers, http.StatusContinue)
	fmt.Fprint(conn, "P5 30 30 255 abc")
	return answers
}

func wantStatus(t *testing.T, answers *bufio.Reader, want int) {
	t.Helper()
	response, err := http.ReadResponse(answers, nil)
	if err != nil || response.StatusCode != want {
		t.Fatalf("got %v and %v, want the status %d", response, err, want)
	}
}

func TestStalledUploadsHoldUpNoOther(t *testing.T) {
	server := start(t, chain, 0)
	for range 2 * maxAtOnce {
		stall(t, server)
	}
	server.Client().Timeout = 2 * time.Minute
	if _, err := post(server, strings.NewReader("P5 2 2 255 abcd")); err != nil {
		t.Error(err)
	}
}

func TestAnUploadThatTimesOutIsToldSo(t *testing.T) {
	wantStatus(t, stall(t, start(t, chain, time.Second)), http.StatusRequestTimeout)
}
