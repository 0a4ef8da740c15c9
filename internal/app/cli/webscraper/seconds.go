package webscraper

import (
	"errors"
	"time"
)

// seconds is a duration flag that also takes a bare number of seconds, as curl's does.
type seconds struct{ value *time.Duration }

func newSeconds(value *time.Duration) seconds { return seconds{value} }

func (s seconds) Set(text string) error {
	length, err := time.ParseDuration(text)
	if err != nil {
		length, err = time.ParseDuration(text + "s")
	}
	if err != nil || length <= 0 {
		return errors.New("want a time such as 10s or 2m")
	}
	*s.value = length
	return nil
}

func (s seconds) String() string {
	if *s.value == 0 {
		return ""
	}
	return s.value.String()
}

func (seconds) Type() string { return "duration" }
