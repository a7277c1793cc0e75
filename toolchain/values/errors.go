package values

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"cudalens/toolchain/mi"
)

var (
	missingFromCore = regexp.MustCompile(`(?i)(\w+) memory address (0x\w+) is not available in this corefile`)
	failedAccess    = regexp.MustCompile(`(?i)CUDBG_ERROR_(INVALID_MEMORY|INVALID_ADDRESS|MEMORY_|ADDRESS_)`)
	hexNumber       = regexp.MustCompile(`\b0x[0-9a-f]+`)
)

// driverRefusal allows for driver 580, which on a shared GPU refuses every read from a host frame at about one stop in 15.
func driverRefusal(address string) error {
	return fmt.Errorf("the driver cannot read device memory at %s; if that is allocated, step once and look again", address)
}

// plainError rewords the debugger's reports of unreadable device memory.
func plainError(err error) error {
	refusal, ok := errors.AsType[*mi.Error](err)
	if !ok {
		return err
	}
	if strings.Contains(refusal.Message, "optimized out") {
		return errOptimizedOut
	}
	if match := missingFromCore.FindStringSubmatch(refusal.Message); match != nil {
		return fmt.Errorf("the core dump holds no memory at %s", match[2])
	}
	if failedAccess.MatchString(refusal.Message) {
		return driverRefusal(cmp.Or(hexNumber.FindString(refusal.Message), "this address"))
	}
	return &mi.Error{Message: strings.TrimSpace(refusal.Message)}
}
