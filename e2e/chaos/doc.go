// Package chaos checks, with real worker processes, Postgres and Redis on
// loopback, that every accepted job ends exactly once with a whole result, and
// measures a fleet under load. It has only tests, behind the build tag chaos:
// run them with make chaos, make chaos-short and make load.
package chaos
