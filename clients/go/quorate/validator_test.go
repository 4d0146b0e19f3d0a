package quorate

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	quoratev1 "quorate.invalid/client/gen/quorate/v1"
)

func running(t *testing.T, client *Client, validator Validator) {
	done := make(chan error)
	go func() { done <- client.RunValidator(t.Context(), validator) }()
	t.Cleanup(func() {
		expect(t, "the end of the run", <-done, nil)
		unregister(client, validator)
	})
}

func unregister(client *Client, validator Validator) {
	must(client.UnregisterValidator(context.Background(), &quoratev1.UnregisterValidatorRequest{Cluster: validator.Cluster, Name: validator.Name}))
}

// verdictOf waits until the validator, which must be registered, has judged its cluster's quota.
func verdictOf(t *testing.T, client *Client, validator Validator) *quoratev1.Verdict {
	request := &quoratev1.ValidateQuotaRequest{Cluster: validator.Cluster, Name: "gpus", Wait: durationpb.New(time.Minute)}
	verdicts := must(client.ValidateQuota(t.Context(), request)).Generation.Verdicts
	return verdicts[slices.IndexFunc(verdicts, func(each *quoratev1.Verdict) bool { return each.Validator == validator.Name })]
}

func TestAValidatorIsAskedAgainAfterAnError(t *testing.T) {
	t.Parallel()
	client, failed, askedAgain := aClient(t, Options{}), false, make(chan bool, 10)
	validator := Validator{Name: "flaky", Cluster: "eu/prod", Judge: func(context.Context, *quoratev1.Review) (Judgement, error) {
		if !failed {
			failed = true
			return Judgement{Valid: true}, errors.New("the cloud does not answer")
		}
		askedAgain <- true
		return Judgement{Reason: "TooLarge", Message: strings.Repeat("€", 2000)}, nil
	}}
	running(t, client, validator)
	<-askedAgain
	verdict := verdictOf(t, client, validator)
	expect(t, "validity", verdict.Validity, quoratev1.Validity_VALIDITY_INVALID)
	expect(t, "reason", verdict.Reason, "TooLarge")
	expect(t, "message", verdict.Message, strings.Repeat("€", 4096/3))
}

func TestAValidatorStandsByUntilAHigherRevisionIsGone(t *testing.T) {
	t.Parallel()
	lines, asked := make(chan string, 100), make(chan bool, 10)
	log := writerFunc(func(line []byte) (int, error) { lines <- string(line); return len(line), nil })
	client := aClient(t, Options{Logger: slog.New(slog.NewTextHandler(log, nil))})
	old := Validator{Name: "rolling", Cluster: "us/prod", Revision: 1, Judge: func(context.Context, *quoratev1.Review) (Judgement, error) {
		asked <- true
		return Judgement{Valid: true}, nil
	}}
	higher := validatorRun{Validator: Validator{Name: old.Name, Cluster: old.Cluster, Revision: 2}, client: client}
	expect(t, "error", higher.register(t.Context(), false), nil)

	running(t, client, old)
	for !strings.Contains(<-lines, "Standing by") {
	}
	expect(t, "reviews while it stands by", len(asked), 0)
	unregister(client, old)
	<-asked
	expect(t, "validity", verdictOf(t, client, old).Validity, quoratev1.Validity_VALIDITY_VALID)
}

func TestAValidatorThatIsRefusedForGoodReturns(t *testing.T) {
	judge := func(context.Context, *quoratev1.Review) (Judgement, error) { panic("it was asked") }
	err := aClient(t, Options{}).RunValidator(t.Context(), Validator{Name: "not a name", Cluster: "local", Judge: judge})
	expect(t, "reason", Reason(err), "INVALID_FIELD")
}
