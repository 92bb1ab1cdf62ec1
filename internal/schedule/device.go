package schedule

import (
	"context"

	"github.com/clkit-go/clkit/cl"
)

// For returns the settings in force on a device.
func For(ctx context.Context, _ *cl.Device) Settings { return From(ctx) }
