package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"
)

// A tree is files by their paths. It is packed in the order of those, with one date
// and one owner, so that nothing of the machine shows in an archive.
type tree map[string]file

type file struct {
	content    []byte
	executable bool
}

func (f file) mode() fs.FileMode {
	if f.executable {
		return 0o755
	}
	return 0o644
}

func (t tree) under(folder string) tree {
	moved := tree{}
	for name, f := range t {
		moved[folder+"/"+name] = f
	}
	return moved
}

func (t tree) names() []string { return slices.Sorted(maps.Keys(t)) }

// withFolders adds an entry for each folder, whose name ends with a slash. dpkg makes no others.
func (t tree) withFolders() tree {
	all := maps.Clone(t)
	for name := range t {
		for i, letter := range name {
			if letter == '/' {
				all[name[:i+1]] = file{executable: true}
			}
		}
	}
	return all
}

func (t tree) tarGzip(date time.Time) ([]byte, error) {
	var packed bytes.Buffer
	w, all := tar.NewWriter(&packed), t.withFolders()
	for _, name := range all.names() {
		f := all[name]
		header := &tar.Header{Typeflag: tar.TypeReg, Name: name, Size: int64(len(f.content)), Mode: int64(f.mode()),
			ModTime: date, Uname: "root", Gname: "root", Format: tar.FormatGNU}
		if strings.HasSuffix(name, "/") {
			header.Typeflag = tar.TypeDir
		}
		if err := w.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := w.Write(f.content); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return gzipped(packed.Bytes()), err
}

func (t tree) zip(date time.Time) ([]byte, error) {
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	for _, name := range t.names() {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: date}
		header.SetMode(t[name].mode())
		entry, err := w.CreateHeader(header)
		if err != nil {
			return nil, err
		}
		if _, err := entry.Write(t[name].content); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return packed.Bytes(), err
}

// gzipped cannot fail: the level is valid, and a buffer takes every write.
func gzipped(content []byte) []byte {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression)
	_, _ = w.Write(content)
	_ = w.Close()
	return packed.Bytes()
}
