package describe_test

import (
	"strings"
	"testing"

	"github.com/clkit-go/clkit/internal/format/codec/describe"
)

const (
	ownFile   = `<UUID FileName="in.ome.tif">urn:uuid:1</UUID>`
	otherFile = `<UUID FileName="other.ome.tif">urn:uuid:2</UUID>`
	channels  = `<Channel ID="Channel:0:0" Name="DAPI" SamplesPerPixel="1"/><Channel ID="Channel:0:1" Name='a > b'></Channel>`
	dapiData  = `<TiffData IFD="2" PlaneCount="2">` + ownFile + `</TiffData>`
	otherData = `<TiffData FirstC="1" IFD="0"/><TiffData FirstC="1" FirstZ="1" IFD="1"/>`
	planes    = `<Plane TheZ="0" TheC="0" TheT="0" PositionZ="4"/><Plane TheZ="1" TheC="0" TheT="0" PositionZ="5"/>`
	region    = `<ROI ID="ROI:0"><Union/></ROI>`

	// scope is in Latin-1, and has its second channel on the first pages.
	scope = "<?xml version='1.0' encoding='ISO-8859-1'?>\n<!-- \xb5 -->\n" + `<OME UUID="urn:uuid:1"><Image ID="Image:0">
  <Pixels DimensionOrder="XYZCT" Type="uint16" SignificantBits="12" BigEndian="true" SizeX = '30' SizeY="20" SizeZ="2" SizeC="2" SizeT="1"
    PhysicalSizeX="0.25" PhysicalSizeY="0.5">` + channels + dapiData + otherData + planes + `</Pixels>
  <ROIRef ID="ROI:0"/></Image>` + region + `</OME>`

	bare = `<o:OME xmlns:o="x"><o:Image><o:Pixels DimensionOrder="XYCZT" Type="uint16" SizeX="30" SizeY="20" SizeZ="1" SizeC="1" SizeT="4"/></o:Image></o:OME>`

	elsewhere = `<Image ID="Image:1"><Pixels DimensionOrder="XYCZT" SizeZ="1" SizeC="1" SizeT="1"><TiffData>` + otherFile + `</TiffData></Pixels></Image>`

	twoImages = `<OME><Image><Pixels DimensionOrder="XYCZT" SizeX="30" SizeY="20" SizeZ="2" SizeC="1" SizeT="1"><TiffData PlaneCount="2"/></Pixels></Image>` +
		`<Image><Pixels DimensionOrder="XYCZT" SizeX="30" SizeY="20" SizeZ="1" SizeC="1" SizeT="3"><TiffData IFD="2" PlaneCount="3"/></Pixels></Image></OME>`
)

var severalFiles = strings.Replace(scope, dapiData+otherData,
	`<TiffData IFD="0" PlaneCount="2">`+otherFile+`</TiffData><TiffData FirstC="1" IFD="0" PlaneCount="2">`+ownFile+`</TiffData>`, 1)

func TestOME(t *testing.T) {
	// newFile adds the changes that any new file needs.
	newFile := func(changes ...string) []string {
		return append([]string{` UUID="urn:uuid:1"`, "", `BigEndian="true"`, `BigEndian="false"`, ownFile, ""}, changes...)
	}
	moved := func(changes ...string) []string {
		return newFile(append(changes, region, "", `<ROIRef ID="ROI:0"/>`, "")...)
	}
	data := `<TiffData IFD="2" PlaneCount="2"></TiffData>` + otherData
	square := strings.Replace(scope, `"0.5"`, `"0.25"`, 1)
	check(t, []edit{
		{name: "a copy", text: scope, pages: 4, changes: newFile()},
		{name: "smaller and shallower", text: scope, pages: 4, to: grey8, steps: halved, warning: "regions of interest",
			changes: moved("'30'", `"15"`, `"20"`, `"10"`, "uint16", "uint8", `"12"`, `"8"`, `"0.5"`, `"1"`, `"0.25"`, `"0.5"`)},
		{name: "turned", text: scope, pages: 4, steps: quarter, warning: "regions", changes: moved(`X="0.25"`, `X="0.5"`, `Y="0.5"`, `Y="0.25"`)},
		{name: "oblique", text: square, pages: 4, steps: oblique, warning: "regions", changes: moved()},
		{name: "sheared", text: scope, pages: 4, steps: oblique, warning: "pixel size", changes: moved("\n    "+`PhysicalSizeX="0.25" PhysicalSizeY="0.5"`, "")},
		{name: "other levels", text: scope, pages: 4, levels: describe.Overshot, changes: newFile(`"12"`, `"16"`)},
		{name: "coloured", text: scope, pages: 4, to: rgb8, changes: newFile("uint16", "uint8", `"12"`, `"8"`, `SizeC="2"`, `SizeC="6"`,
			`"0.5">`, `"0.5" Interleaved="true">`, `Pixel="1"`, `Pixel="3"`, "b'>", `b' SamplesPerPixel="3">`)},
		{name: "along z", text: scope, pages: 4, project: true,
			changes: newFile(`SizeZ="2"`, `SizeZ="1"`, data, `<TiffData IFD="0" PlaneCount="2"/>`, planes, `<Plane TheZ="0" TheC="0" TheT="0"/>`)},
		{name: "one page of many", text: scope, pages: 4, written: 1,
			changes: newFile(`SizeZ="2" SizeC="2"`, `SizeZ="1" SizeC="1"`, channels+data+planes, `<TiffData IFD="0" PlaneCount="1"/>`)},
		{name: "fewer frames, coloured", text: bare, pages: 4, written: 2, to: rgb8, changes: []string{"uint16", "uint8", `SizeC="1" SizeT="4"/>`,
			`SizeC="3" SizeT="2" Interleaved="true"><o:Channel ID="Channel:0:0" SamplesPerPixel="3"/><o:TiffData IFD="0" PlaneCount="2"/></o:Pixels>`}},
		{name: "two images", text: twoImages, pages: 5, project: true, changes: []string{`SizeZ="2"`, `SizeZ="1"`, `SizeT="3"`, `SizeT="1"`,
			`PlaneCount="2"`, `IFD="0" PlaneCount="1"`, `IFD="2" PlaneCount="3"`, `IFD="1" PlaneCount="1"`}},
		{name: "part of the planes", text: scope, pages: 4, written: 3, dropped: true, warning: "more planes than the 3"},
		{name: "a channel in each file", text: severalFiles, pages: 2, changes: newFile(`SizeC="2"`, `SizeC="1"`, planes, "",
			`<Channel ID="Channel:0:0" Name="DAPI" SamplesPerPixel="1"/>`, "", `<TiffData IFD="0" PlaneCount="2">`+otherFile+`</TiffData>`, "", `FirstC="1"`, `FirstC="0"`)},
		{name: "an image in each file", text: strings.Replace(scope, region, elsewhere+`<Dataset><ImageRef ID="Image:1"/></Dataset>`, 1), pages: 4,
			changes: newFile(elsewhere, "", `<ImageRef ID="Image:1"/>`, "")},
		{name: "one of several nameless files", text: strings.Replace(severalFiles, ` UUID="urn:uuid:1"`, "", 1), pages: 2, dropped: true, warning: "several files"},
		{name: "a page used twice", text: strings.Replace(scope, `IFD="1"`, `IFD="2"`, 1), pages: 4, dropped: true, warning: "a page of its own"},
		{name: "a folded axis", text: strings.Replace(scope, region, "<ModuloAlongZ/>", 1), pages: 4, project: true, dropped: true, warning: "folds"},
		{name: "a companion", text: `<OME><BinaryOnly MetadataFile="a.companion.ome"/></OME>`, pages: 1, dropped: true, warning: "another file"},
		{name: "cut short", text: scope[:300], pages: 4, dropped: true, warning: "broken"},
	})
}
