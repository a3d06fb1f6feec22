package literal

import (
	"strings"
	"time"
)

// Moment is a date, a time of day or both. One with no zone is in UTC, and one
// with no date is on 1 January 1970.
type Moment struct {
	time.Time
	HasDate, HasClock bool
}

// DateLayout is the date that [Time] reads, as package time spells it.
const DateLayout = "2006-1-2"

var clockLayouts = []string{
	"15:04:05", "15:04:05Z07:00", "15:04", "15:04:05Z07", "15:04:05Z0700", "15:04:05 Z0700", "15:04:05 Z07:00", "15:04Z07:00",
	"3:04 PM", "3:04:05 PM", "3:04PM", "3:04:05PM",
}

// Time reads 2024-01-31, 14:30 or both, as in 2024-01-31T14:30:00+01:00.
func Time(text string) (Moment, bool) {
	date, clock, ok := CutClock(text)
	if !ok || date == "" {
		return clock, ok && clock.HasClock
	}
	day, err := time.Parse(DateLayout, date)
	return clock.On(day), err == nil
}

// CutClock reads the time of day at the end of a text, if there is one, and
// leaves the date before it unread. It fails on a colon that is no clock's.
func CutClock(text string) (date string, clock Moment, ok bool) {
	epoch := time.Unix(0, 0).UTC()
	before, _, found := strings.Cut(text, ":")
	if !found {
		return text, Moment{Time: epoch}, true
	}
	date = strings.TrimRight(before, "0123456789")
	text = strings.TrimSuffix(strings.TrimSuffix(strings.ToUpper(text[len(date):]), " UTC"), " GMT")
	for _, layout := range clockLayouts {
		if t, err := time.Parse(layout, text); err == nil {
			sinceMidnight := t.Sub(time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC)) // Parse puts a lone clock in year 0.
			return strings.TrimRight(date, "T, "), Moment{Time: epoch.Add(sinceMidnight).In(t.Location()), HasClock: true}, true
		}
	}
	return "", Moment{}, false
}

// Wall returns the time in UTC whose date and clock read as t's do in its own zone.
func Wall(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.Add(time.Duration(offset) * time.Second).UTC()
}

// On moves a time of day to a day, given by its midnight in UTC.
func (m Moment) On(day time.Time) Moment {
	return Moment{day.Add(time.Duration(m.UnixNano())).In(m.Location()), true, m.HasClock}
}
