package quorate

import (
	"context"
	"iter"

	"google.golang.org/protobuf/proto"

	quoratev1 "quorate.invalid/client/gen/quorate/v1"
)

// Update has changes that belong together. Apply them all, and then Cursor is the place to resume from.
type Update struct {
	// Changes is empty in a bookmark, which only moves the cursor on.
	Changes []*quoratev1.Change
	Cursor  string
	// Reset says that these changes are the whole present state: forget whatever you had before them.
	Reset bool
}

// Watch gives every change once and in order, and resumes after any outage. The first update is a
// reset, unless the request has a cursor or ChangesOnly. Another comes if the cursor goes out of range.
//
// The loop ends quietly with the context. It gets an error only if the watch cannot go on, and then ends.
func (c *Client) Watch(ctx context.Context, request *quoratev1.WatchRequest) iter.Seq2[Update, error] {
	return func(yield func(Update, error) bool) {
		next := &quoratev1.WatchRequest{}
		proto.Merge(next, request)
		backoff := c.conn.backoff()
		for {
			err := c.watchOnce(ctx, next, func(update Update) bool {
				next.Cursor, next.ChangesOnly = update.Cursor, false
				backoff.reset()
				return yield(update, nil)
			})
			switch {
			case err == nil || hasEnded(ctx):
				return
			case hasReason(err, "CURSOR_OUT_OF_RANGE", "ACCESS_CHANGED"):
				next.Cursor, next.ChangesOnly = "", false
			case !IsTransient(err):
				yield(Update{}, err)
				return
			}
			c.log.WarnContext(ctx, "Quorate's feed was interrupted", "error", err)
			if !sleep(ctx, backoff.after(err)) {
				return
			}
		}
	}
}

// watchOnce returns nil when the reader has had enough.
func (c *Client) watchOnce(ctx context.Context, request *quoratev1.WatchRequest, yield func(Update) bool) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	feed, err := quoratev1.NewFeedServiceClient(c.conn).Watch(ctx, proto.CloneOf(request))
	if err != nil {
		return endAsOutage(err)
	}
	update := Update{Reset: request.Cursor == "" && !request.ChangesOnly}
	for {
		message, err := feed.Recv()
		if err != nil {
			return endAsOutage(err)
		}
		// The changes since the last cursor are sent again after an outage, so they wait here for the next one.
		update.Changes = append(update.Changes, message.Changes...)
		if update.Cursor = message.Cursor; update.Cursor == "" {
			continue
		}
		if !yield(update) {
			return nil
		}
		update = Update{}
	}
}
