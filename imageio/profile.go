package imageio

import (
	"maps"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/exif"
	"github.com/clkit-go/clkit/internal/format/codec/profile"
)

// profile returns what the page says of its colours: by a profile, by PNG's chunks, or as a camera does.
func (r *Reader) profile() imageops.Profile {
	m := r.page.Metadata
	if len(m.ICC)+len(m.Colors) == 0 && exif.SaysAdobeRGB(m.Exif) {
		m.ICC = profile.AdobeRGB()
	}
	made, err := profile.ForChunks(m.Colors, m.ICC, profile.RGB) // which serves a grey picture too
	if err != nil {
		return imageops.Profile{Fault: err.Error()}
	}
	return imageops.Profile{ICC: string(made), Fault: m.ProfileFault}
}

// InSRGB returns the metadata without what it says of other colours than sRGB's. Writing
// calls it for a result of [imageops.SRGB].
func (m Metadata) InSRGB() Metadata {
	m.ICC, m.Colors = nil, maps.Clone(m.Colors)
	maps.DeleteFunc(m.Colors, func(name string, _ []byte) bool { return name != "sRGB" })
	if block, err := exif.Parse(m.Exif); err == nil {
		block.SetSRGB()
		m.Exif = block.Bytes()
	}
	return m
}

// fitToProfile keeps an image that has been converted from being written with its old profile.
func fitToProfile(settings *codec.Options, img *imageops.Image) {
	if img.Profile.Converted {
		settings.Metadata = metadataOf(settings.Metadata).InSRGB().stored()
	}
}
