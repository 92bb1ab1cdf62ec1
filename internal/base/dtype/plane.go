package dtype

// Load sets dst to the values that stages see in one channel of an image's samples.
func Load(dst []float32, pix []byte, t Type, channel, channels int) {
	switch t {
	case Uint8:
		for x := range dst {
			dst[x] = fractions[pix[channel+x*channels]]
		}
	case Uint16:
		load[uint16](dst, pix, channel, channels)
	case Int16:
		load[int16](dst, pix, channel, channels)
	case Int32:
		load[int32](dst, pix, channel, channels)
	case Uint32:
		load[uint32](dst, pix, channel, channels)
	default:
		src := Cast[float32](pix)[channel:]
		for x := range dst {
			dst[x] = src[x*channels] // with no arithmetic, so that any bits survive
		}
	}
}

// fractions spares the commonest samples a division.
var fractions = func() (all [256]float32) {
	for level := range all {
		all[level] = float32(level) / 255
	}
	return all
}()

func load[T Number](dst []float32, pix []byte, channel, channels int) {
	src, scale := Cast[T](pix)[channel:], Of[T]().FullScale()
	for x := range dst {
		dst[x] = float32(src[x*channels]) / scale
	}
}

// Store is the reverse of Load. It rounds, and saturates.
func Store(pix []byte, values []float32, t Type, channel, channels int) {
	switch t {
	case Uint8:
		for x, v := range values {
			pix[x*channels+channel] = Round8(v)
		}
	case Uint16:
		samples := Cast[uint16](pix)
		for x, v := range values {
			samples[x*channels+channel] = Round16(v)
		}
	case Int16:
		saturate(Cast[int16](pix)[channel:], values, channels)
	case Int32:
		saturate(Cast[int32](pix)[channel:], values, channels)
	case Uint32:
		saturate(Cast[uint32](pix)[channel:], values, channels)
	default:
		samples := Cast[float32](pix)
		for x, v := range values {
			samples[x*channels+channel] = v
		}
	}
}

func saturate[T int16 | int32 | uint32](dst []T, values []float32, channels int) {
	for x, v := range values {
		dst[x*channels] = Saturate[T](v)
	}
}
