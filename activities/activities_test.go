package activities

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"

	"github.com/lakeferry/lakeferry/activities/step"
	"github.com/lakeferry/lakeferry/internal/failure"
)

func environment() *testsuite.TestActivityEnvironment {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	return suite.NewTestActivityEnvironment()
}

func failureOf(t *testing.T, body func() error) *temporal.ApplicationError {
	env := environment()
	register(env, "step", func(context.Context, int) (int, error) { return 0, body() })
	_, err := env.ExecuteActivity("step", 0)
	var failed *temporal.ApplicationError
	require.ErrorAs(t, err, &failed)
	return failed
}

func TestWrappedKindAndFieldCrossTheWire(t *testing.T) {
	failed := failureOf(t, func() error { return fmt.Errorf("open: %w", failure.InField("dirty.link", "no such link")) })
	var field string
	require.NoError(t, failed.Details(&field))
	assert.Equal(t, []any{"InvalidJob", true, "dirty.link", "open: dirty.link: no such link"},
		[]any{failed.Type(), failed.NonRetryable(), field, failed.Message()})
}

func TestErrorWithoutKindIsRetried(t *testing.T) {
	assert.False(t, failureOf(t, func() error { return errors.New("connection reset") }).NonRetryable())
}

func TestPanicIsNotRetried(t *testing.T) {
	failed := failureOf(t, func() error { panic("boom") })
	assert.Equal(t, []any{"Internal", true, "step met a bug in Lakeferry: boom"}, []any{failed.Type(), failed.NonRetryable(), failed.Message()})
	assert.ErrorContains(t, failed.Unwrap(), "activities_test.go", "the stack is kept as the cause")
}

func TestInterruptedStepDoesNotBlameTheInput(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	assert.Equal(t, context.Canceled, classify(ctx, failure.BadInput.Errorf("the file ends early")))
}

func TestHeartbeatCarriesProgress(t *testing.T) {
	env, heard := environment(), make(chan struct{})
	var got step.Progress
	var once sync.Once
	env.SetOnActivityHeartbeatListener(func(_ *activity.Info, details converter.EncodedValues) {
		once.Do(func() {
			assert.NoError(t, details.Get(&got))
			close(heard)
		})
	})
	registerReporting(env, "step", func(_ context.Context, _ int, report func(step.Progress)) (int, error) {
		report(step.Progress{Rows: 5, Bytes: 50})
		<-heard
		return 0, nil
	})
	_, err := env.ExecuteActivity("step", 0)
	require.NoError(t, err)
	assert.Equal(t, step.Progress{Rows: 5, Bytes: 50}, got)
}
