package pipeline_test

import (
	"fmt"
	"math"

	"github.com/clkit-go/clkit/internal/chain/stage"
)

// This file restates the stages that move pixels, as reference_test.go does the others.

var geometryDefinitions = []defined{
	defFlip("x"), defFlip("y"), defChannel(0), defChain(defPad(2, 0, 11, 3, ""), defChannel(0), defBox(3)),
	defPad(1, 2, 0, 3, "0.4"), defChain(defPad(3, 2, 4, 4, ""), defFlip("x"), defCrop(1, 2, 6, 4), defFlip("y")),
	defShift(2, -1), defShift(-0.25, 1.5), defWarp([3][3]float64{{2, 0.5, -1}, {0, 0.5, 1}, {0, 0, 1}}),
	defWarp([3][3]float64{{1.1, 0.21, -1.03}, {-0.13, 0.9, 0.71}, {0.017, -0.009, 1}}),
	defOver(0, 0, 1, defFile(4, u8)), defOver(-1, 1, 0.5, defFile(2, u16), defPad(0, 0, 1, 0, "1")), defOver(1, -2, 0.75, defFile(3, f32)),
	defFit(4, 5), defCover(5, 2), defCover(3, 7), defInLinearLight(defResizeTo(4, 3, "bilinear")),

	// A crop passes the stages before it, which must still see their own edges.
	defChain(defPad(4, 4, 4, 4, "0.2"), defGauss(0.6), defBranch("sub", defThis, defRank("erode", 3)), defCrop(1, 3, 4, 2)),
	defChain(defPad(5, 5, 5, 5, ""), defRank("median", 5), defInvert, defCrop(4, 5, 2, 6), defBox(3)),
	defChain(defInvert, defBranch("mul", defGain(0.5, 0.25)), defFlip("x"), defBox(3)),
}

func defCrop(left, top, width, height int) defined {
	return defined{fmt.Sprintf("crop:%d:%d:%d:%d", left, top, width, height), func(_ setting, g grid) grid {
		return newGrid(width, height, g.channels, func(x, y, c int) float64 { return g.at(left+x, top+y, c) })
	}}
}

// defPad takes a fill that is a level at every depth, or "" for the border rule.
func defPad(left, top, right, bottom int, fill string) defined {
	text := fmt.Sprintf("pad:left=%d:top=%d:right=%d:bottom=%d", left, top, right, bottom)
	level, err := stage.ParseNumber(fill)
	if err == nil {
		text += ":fill=" + fill
	}
	return defined{text, func(s setting, g grid) grid {
		return newGrid(left+g.width+right, top+g.height+bottom, g.channels, func(x, y, c int) float64 {
			switch x, y = x-left, y-top; {
			case fill == "" || x >= 0 && y >= 0 && x < g.width && y < g.height:
				return s.at(g, x, y, c)
			case g.isAlpha(c):
				return 1
			}
			return level
		})
	}}
}

func defFlip(dir string) defined {
	return defined{"flip:" + dir, func(_ setting, g grid) grid {
		return newGrid(g.width, g.height, g.channels, func(x, y, c int) float64 {
			if dir == "x" {
				return g.at(g.width-1-x, y, c)
			}
			return g.at(x, g.height-1-y, c)
		})
	}}
}

func defChannel(index int) defined {
	return defined{fmt.Sprint("channel:", index), func(_ setting, g grid) grid {
		return newGrid(g.width, g.height, 1, func(x, y, _ int) float64 { return g.at(x, y, index) })
	}}
}

func defShift(dx, dy float64) defined {
	return defined{fmt.Sprintf("shift:%v:%v", dx, dy), defWarp([3][3]float64{{1, 0, dx}, {0, 1, dy}, {0, 0, 1}}).apply}
}

func defWarp(m [3][3]float64) defined {
	between := func(u float64) []tap {
		left := math.Floor(u)
		return []tap{{int(left), 1 - (u - left)}, {int(left) + 1, u - left}}
	}
	return defined{"warp:" + stage.Matrix{m[0][:], m[1][:], m[2][:]}.String(), func(s setting, g grid) grid {
		return newGrid(g.width, g.height, g.channels, func(x, y, c int) float64 {
			// That (u, v) lands on (x, y) is two linear equations.
			var across, down [3]float64
			for j := range 3 {
				across[j], down[j] = m[0][j]-float64(x)*m[2][j], m[1][j]-float64(y)*m[2][j]
			}
			determinant := across[0]*down[1] - across[1]*down[0]
			u, v := (across[1]*down[2]-across[2]*down[1])/determinant, (across[2]*down[0]-across[0]*down[2])/determinant
			if m[0][0] == 1 && m[0][2] == math.Trunc(m[0][2]) { // a move by whole pixels keeps what alpha hides
				return s.at(g, int(u), int(v), c)
			}
			return s.average(g, between(u), between(v), c)
		})
	}}
}

func defOver(left, top int, opacity float64, stages ...defined) defined {
	bracket := defChain(stages...)
	return defined{fmt.Sprintf("over:%d:%d:%v(%s)", left, top, opacity, bracket.text), func(s setting, g grid) grid {
		above, left, top := bracket.apply(s, s.input), left, top
		if left < 0 {
			left += g.width - above.width
		}
		if top < 0 {
			top += g.height - above.height
		}
		alpha := func(g grid, x, y int) float64 {
			switch {
			case x < 0 || y < 0 || x >= g.width || y >= g.height:
				return 0
			case g.hasAlpha():
				return g.at(x, y, g.channels-1)
			}
			return 1
		}
		colours := max(g.colours(), above.colours())
		return newGrid(g.width, g.height, colours+g.channels-g.colours(), func(x, y, c int) float64 {
			upper := opacity * alpha(above, x-left, y-top)
			lower, below := alpha(g, x, y)*(1-upper), g.at(x, y, min(c, g.colours()-1))
			switch {
			case c == colours:
				return upper + lower
			case upper == 0:
				return below
			}
			return (upper*above.at(x-left, y-top, min(c, above.colours()-1)) + lower*below) / (upper + lower)
		})
	}}
}

func resizedBy(s setting, g grid, scale float64) grid {
	side := func(n int) int { return max(int(math.Round(float64(n)*scale)), 1) }
	return defResizeTo(side(g.width), side(g.height), "bilinear").apply(s, g)
}

func defFit(width, height int) defined {
	return defined{fmt.Sprintf("fit:%d:%d:bilinear", width, height), func(s setting, g grid) grid {
		if g.width <= width && g.height <= height {
			return g
		}
		return resizedBy(s, g, min(float64(width)/float64(g.width), float64(height)/float64(g.height)))
	}}
}

func defCover(width, height int) defined {
	return defined{fmt.Sprintf("cover:%d:%d:bilinear", width, height), func(s setting, g grid) grid {
		g = resizedBy(s, g, max(float64(width)/float64(g.width), float64(height)/float64(g.height)))
		return defCrop((g.width-width)/2, (g.height-height)/2, width, height).apply(s, g)
	}}
}

func defInLinearLight(d defined) defined {
	curve := func(g grid, knee float64, line, power func(float64) float64) grid {
		return g.recolour(g.colours(), func(x, y, c int) float64 {
			if v := g.at(x, y, c); v > knee {
				return power(v)
			}
			return line(g.at(x, y, c))
		})
	}
	return defined{d.text + ":light=linear", func(s setting, g grid) grid {
		g = curve(g, 0.04045, func(v float64) float64 { return v / 12.92 }, func(v float64) float64 { return math.Pow((v+0.055)/1.055, 2.4) })
		return curve(d.apply(s, g), 0.0031308, func(v float64) float64 { return v * 12.92 }, func(v float64) float64 { return 1.055*math.Pow(v, 1/2.4) - 0.055 })
	}}
}
