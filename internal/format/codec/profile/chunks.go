package profile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
)

// ForChunks returns the profile for a format that lacks PNG's colour chunks, or nil
// for sRGB. The precedence is PNG's: cICP, the embedded profile, sRGB, and then gAMA
// with cHRM. With an error, the result is that of the next in this order.
func ForChunks(chunks map[string][]byte, embedded []byte, space string) (_ []byte, err error) {
	if code := chunks["cICP"]; len(code) == 4 {
		var made []byte
		if made, err = forCodePoints(code, space); err == nil {
			return made, nil
		}
	}
	if len(embedded) > 0 || chunks["sRGB"] != nil {
		return embedded, err
	}
	p, curve := srgbPrimaries, []byte(nil)
	if body := chunks["cHRM"]; len(body) == 4*len(p) && space == RGB {
		for i := range p {
			p[i] = float64(binary.BigEndian.Uint32(body[4*i:])) / 1e5
		}
		if !p.valid() {
			p, err = srgbPrimaries, errors.New("the primaries in cHRM are impossible")
		}
	}
	if body := chunks["gAMA"]; len(body) == 4 {
		switch gamma := 1e5 / float64(binary.BigEndian.Uint32(body)); {
		case gamma < 0.01 || gamma > 255:
			err = errors.New("the gamma in gAMA is impossible")
		case math.Abs(gamma-2.2) > 0.01 || !p.isSRGB(): // programs write 2.2 and mean sRGB
			curve = powerTag(gamma)
		}
	}
	if curve == nil && p.isSRGB() {
		return nil, err
	} else if curve == nil {
		curve = tableTag(srgbCurve)
	}
	return build(space, p, curve), err
}

// AdobeRGB returns a profile with the primaries and the gamma of Adobe RGB (1998).
func AdobeRGB() []byte { return build(RGB, adobePrimaries, powerTag(2.2)) }

// codedPrimaries and codedCurves have the code points of ITU-T H.273 that a profile can express.
var (
	codedPrimaries = map[byte]primaries{
		1:  srgbPrimaries,
		4:  {0.310, 0.316, 0.67, 0.33, 0.21, 0.71, 0.14, 0.08},         // NTSC of 1953
		5:  {0.3127, 0.3290, 0.64, 0.33, 0.29, 0.60, 0.15, 0.06},       // PAL
		6:  {0.3127, 0.3290, 0.630, 0.340, 0.310, 0.595, 0.155, 0.070}, // NTSC
		7:  {0.3127, 0.3290, 0.630, 0.340, 0.310, 0.595, 0.155, 0.070}, // SMPTE 240
		9:  {0.3127, 0.3290, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046}, // BT.2020
		11: {0.314, 0.351, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060},   // DCI-P3
		12: {0.3127, 0.3290, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060}, // Display P3
	}
	codedCurves = map[byte]func(float64) float64{
		1: videoCurve, 6: videoCurve, 14: videoCurve, 15: videoCurve, codeSRGB: srgbCurve,
		4: func(v float64) float64 { return math.Pow(v, 2.2) },
		5: func(v float64) float64 { return math.Pow(v, 2.8) },
		8: func(v float64) float64 { return v },
	}
)

const codeSRGB, codePQ, codeHLG = 13, 16, 18

func forCodePoints(code []byte, space string) ([]byte, error) {
	p, known := codedPrimaries[code[0]]
	curve, fullRange := codedCurves[code[1]], code[3] != 0
	switch {
	case code[1] == codePQ || code[1] == codeHLG:
		return nil, errors.New("cICP gives a high dynamic range")
	case !known || curve == nil:
		return nil, fmt.Errorf("cICP gives the primaries %d and the transfer function %d", code[0], code[1])
	case !fullRange:
		return build(space, p, tableTag(func(v float64) float64 { return curve(min(max(v*255-16, 0)/219, 1)) })), nil
	case code[1] == codeSRGB && (space == Grey || p.isSRGB()):
		return nil, nil
	}
	return build(space, p, tableTag(curve)), nil
}

// srgbCurve and videoCurve, which is BT.709's, take a stored value to light.
func srgbCurve(v float64) float64 {
	if v <= 0.04045 {
		return v / 12.92
	}
	return math.Pow((v+0.055)/1.055, 2.4)
}

func videoCurve(v float64) float64 {
	if v < 0.081 {
		return v / 4.5
	}
	return math.Pow((v+0.099)/1.099, 1/0.45)
}

func powerTag(gamma float64) []byte {
	return binary.BigEndian.AppendUint16(words("curv", 0, 1), uint16(math.Round(gamma*256)))
}

func tableTag(curve func(float64) float64) []byte {
	const count = 256
	tag := words("curv", 0, count)
	for i := range count {
		tag = binary.BigEndian.AppendUint16(tag, uint16(math.Round(65535*curve(float64(i)/(count-1)))))
	}
	return tag
}
