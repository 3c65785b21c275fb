package workflows

import (
	"errors"
	"fmt"

	"go.temporal.io/sdk/temporal"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/job"
)

func fail(kind failure.Kind, message string, details ...any) error {
	return temporal.NewNonRetryableApplicationError(message, string(kind), nil, details...)
}

// invalid turns the error of a job's parser into the run's.
func invalid(err error) error {
	if problems, is := errors.AsType[job.Problems](err); is {
		return fail(failure.InvalidJob, problems.Error(), problems[0].Field)
	}
	return err
}

// unwrapped strips Temporal's wrapping from the error of an activity or child, so that a run
// fails with the one sentence that its user needs.
func unwrapped(err error) error {
	if cancelled, is := errors.AsType[*temporal.CanceledError](err); is {
		return cancelled
	}
	activity, isActivity := errors.AsType[*temporal.ActivityError](err)
	if _, timedOut := errors.AsType[*temporal.TimeoutError](err); timedOut && isActivity {
		return fail("", fmt.Sprintf("no worker finished %s in time; see whether the workers are stopping or running out of memory",
			activity.ActivityType().GetName()))
	}
	application, isApplication := errors.AsType[*temporal.ApplicationError](err)
	switch {
	case !isApplication:
		return err
	case isActivity && !application.NonRetryable():
		return fail("", fmt.Sprintf("%s failed %d times: %s", activity.ActivityType().GetName(), maxAttempts, application.Message()))
	}
	return application
}

func kindOf(err error) failure.Kind {
	if application, is := errors.AsType[*temporal.ApplicationError](err); is {
		return failure.Kind(application.Type())
	}
	return ""
}

func messageOf(err error) string {
	if application, is := errors.AsType[*temporal.ApplicationError](err); is {
		return application.Message()
	}
	return err.Error()
}
