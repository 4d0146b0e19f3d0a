package quorate

import (
	"errors"
	"slices"
	"strings"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// ErrClosed is the error of every call after [Client.Close].
var ErrClosed = errors.New("the client is closed")

// Reason says why the service refused, in a word that never changes, such as "RESERVATION_ID_TAKEN".
// It is empty if the error is not the service's answer.
func Reason(err error) string {
	for _, detail := range status.Convert(err).Details() {
		if info, ok := detail.(*errdetails.ErrorInfo); ok {
			return info.GetReason()
		}
	}
	return ""
}

// IsTransient reports whether the same call may well succeed later. The client has already repeated it
// until its deadline. A write that failed like this may have happened, and is safe to repeat.
func IsTransient(err error) bool {
	switch status.Code(err) {
	case codes.Unavailable:
		return true
	case codes.ResourceExhausted:
		// The service is busy. Without a reason the message is too large, and TOO_MANY is a limit on what is stored.
		return !hasReason(err, "", "TOO_MANY")
	default:
		return isUnanswered(err) || hasReason(err, "TOKEN_EXPIRED")
	}
}

func isUnanswered(err error) bool {
	switch status.Code(err) {
	case codes.Unavailable, codes.DeadlineExceeded, codes.Canceled:
		return Reason(err) == ""
	case codes.Internal:
		// gRPC gives this code to a stream that a proxy has reset, but also to a request that it cannot encode.
		return Reason(err) == "" && !strings.Contains(err.Error(), "marshaling")
	default:
		return false
	}
}

// isOfReplica reports whether the error may be one replica's alone, so that another is worth trying at once.
func isOfReplica(err error) bool {
	return isUnanswered(err) || hasReason(err, "SHUTTING_DOWN", "STORE_UNAVAILABLE", "HUB_UNAVAILABLE")
}

func hasReason(err error, reasons ...string) bool {
	return slices.Contains(reasons, Reason(err))
}
