package quorate

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	quoratev1 "quorate.invalid/client/gen/quorate/v1"
)

// Longer than any back-off, so that after a restart of the service the higher revision is back first.
const standbyPause = 5 * time.Second

// Validator judges quotas in your own code.
type Validator struct {
	// Name is a Kubernetes qualified name, such as "example.com/autoscaler".
	Name string
	// Cluster is one cluster, "namespace/*" for an inventory, or "*" for all.
	Cluster string
	// Revision must rise whenever Judge changes. While a higher one is registered, this one stands by.
	Revision int32
	// MayRevoke lets a rejection unseat a generation that is already enforced. It needs an administrator.
	MayRevoke bool
	// FleetQuotas has it judge those too, whose reviews have the cluster "*". It needs that Cluster.
	FleetQuotas bool
	// Judge gets one review at a time. After an error the generation stays pending, and it is asked again.
	Judge func(context.Context, *quoratev1.Review) (Judgement, error)
}

// Judgement is final for its generation, until the validator's revision rises.
type Judgement struct {
	Valid bool
	// Reason is in CamelCase, for programs.
	Reason  string
	Message string
}

// RunValidator registers the validator and answers its reviews, through every outage. It returns nil
// when the context ends, and an error if the service refuses it for good, as for a name that is taken.
//
// The validator stays registered, so edits wait for its next run. UnregisterValidator removes it.
func (c *Client) RunValidator(ctx context.Context, validator Validator) error {
	if validator.Judge == nil {
		return errors.New("the validator has no Judge")
	}
	run := &validatorRun{Validator: validator, client: c, backoff: c.conn.backoff()}
	log := c.log.With("validator", validator.Name)
	for {
		err := run.once(ctx)
		switch {
		case hasEnded(ctx):
			return nil
		case errors.Is(err, errUnjudged):
		case hasReason(err, "REVISION_SUPERSEDED"):
			if !run.standingBy {
				log.InfoContext(ctx, "Standing by for a higher revision")
			}
			run.standingBy = true
		case IsTransient(err) || hasReason(err, "VALIDATOR_NOT_FOUND", "REVISION_NOT_REGISTERED", "ACCESS_CHANGED"):
			log.WarnContext(ctx, "Quorate's reviews were interrupted", "error", err)
		default:
			return fmt.Errorf("validator %q: %w", validator.Name, err)
		}
		sleep(ctx, run.backoff.after(err))
	}
}

// errUnjudged ends a stream on which Judge has failed, because a new one sends again all that is still awaited.
var errUnjudged = errors.New("a review is still to be judged")

type validatorRun struct {
	Validator
	client     *Client
	backoff    *backoff
	standingBy bool
}

func (v *validatorRun) once(ctx context.Context) error {
	if v.standingBy {
		// A dry run fails as superseded until the name is free.
		if err := v.register(ctx, true); err != nil {
			return err
		}
		sleep(ctx, standbyPause)
	}
	if err := v.register(ctx, false); err != nil {
		return err
	}
	v.standingBy = false
	return endAsOutage(v.answerReviews(ctx))
}

func (v *validatorRun) register(ctx context.Context, dryRun bool) error {
	_, err := v.client.RegisterValidator(ctx, &quoratev1.RegisterValidatorRequest{
		DryRun: dryRun,
		Validator: &quoratev1.Validator{
			Cluster:     v.Cluster,
			Name:        v.Name,
			Revision:    v.Revision,
			MayRevoke:   v.MayRevoke,
			FleetQuotas: v.FleetQuotas,
			Kind:        &quoratev1.Validator_Reporting{Reporting: &quoratev1.Reporting{}},
		},
	})
	return err
}

func (v *validatorRun) answerReviews(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	request := &quoratev1.WatchReviewsRequest{Cluster: v.Cluster, Validator: v.Name, Revision: v.Revision}
	reviews, err := v.client.WatchReviews(ctx, request)
	if err != nil {
		return err
	}
	for failed := false; ; {
		message, err := reviews.Recv()
		if err != nil {
			return err
		}
		review := message.GetReview()
		if review == nil {
			// A heartbeat comes after all that was waiting, so one bad review holds up no other.
			if failed {
				return errUnjudged
			}
			v.backoff.reset()
			continue
		}
		judgement, err := v.Judge(ctx, review)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			failed = true
			v.client.log.WarnContext(ctx, "Cannot judge a quota",
				"validator", v.Name, "cluster", review.Cluster, "quota", review.Quota, "error", err)
		} else if err := v.report(ctx, review, judgement); err != nil {
			return err
		}
	}
}

func (v *validatorRun) report(ctx context.Context, review *quoratev1.Review, judgement Judgement) error {
	validity := quoratev1.Validity_VALIDITY_INVALID
	if judgement.Valid {
		validity = quoratev1.Validity_VALIDITY_VALID
	}
	_, err := v.client.ReportVerdict(ctx, &quoratev1.ReportVerdictRequest{
		Validator:  v.Name,
		Revision:   v.Revision,
		Cluster:    review.Cluster,
		Quota:      review.Quota,
		Uid:        review.Uid,
		Generation: review.Generation,
		Validity:   validity,
		Reason:     shorten(judgement.Reason, 253),
		Message:    shorten(judgement.Message, 4096),
	})
	// Another copy of us was first, or there is nothing left to judge.
	if hasReason(err, "VERDICT_FINAL", "QUOTA_NOT_FOUND", "GENERATION_NOT_FOUND", "CLUSTER_NOT_FOUND") {
		return nil
	}
	return err
}

// shorten keeps text within the API's limit. Protobuf would refuse to send half a character.
func shorten(text string, bytes int) string {
	return strings.ToValidUTF8(text[:min(len(text), bytes)], "")
}
