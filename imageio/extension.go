package imageio

import "github.com/clkit-go/clkit/internal/codec"

// ForExtension has a PNM file be of the kind that an extension promises: "pbm"
// (black and white), "pgm" (grey), "ppm" (RGB), "pnm" (grey or RGB) or "pam", with
// a warning for each loss. Without it, [Encode] writes the simplest kind that
// loses nothing. [Save] goes by its path. The other formats ignore it.
func ForExtension(extension string) Option {
	return Option{func(o *codec.Options) { o.Extension = dotted(extension) }}
}
