package kernels

import (
	"context"

	"github.com/clkit-go/clkit/cl"
)

func (p *product[T]) tuned(ctx context.Context) (*cl.Event, error) { return p.sliced(ctx) }
