//go:build chaos

package chaos

import (
	"math/rand/v2"
	"slices"
	"syscall"
	"time"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/rs/zerolog"

	"github.com/fiedlerdb/fiedler/internal/testenv"
)

// pastLease is long enough for a job to be rescued from a frozen worker.
const pastLease = 35 * time.Second

// fault is one kind of trouble, and how often a full and a short run meet it.
type fault struct {
	name        string
	full, short int
	cause       func(*storm)
}

var faults = []fault{
	{"kill -9", 14, 2, (*storm).kill},
	{"SIGSTOP past the lease", 6, 1, (*storm).freeze},
	{"SIGTERM", 4, 1, (*storm).terminate},
	{"FLUSHALL", 10, 2, (*storm).flush},
	{"Redis down", 2, 1, (*storm).stopRedis},
	{"Postgres stopped with -m immediate", 7, 1, (*storm).crashPostgres},
	{"connections cut", 12, 2, (*storm).cut},
}

// storm is a fleet whose workers connect through proxies, to be cut off.
type storm struct {
	*fleet
	random  *rand.Rand
	outage  time.Duration // Of Redis.
	proxies []*toxiproxy.Proxy
	running []*process
	thaw    map[*process]time.Time
}

func newStorm(f *fleet, seed uint64, outage time.Duration) *storm {
	s := &storm{fleet: f, random: rand.New(rand.NewPCG(seed, 0)), outage: outage, thaw: map[*process]time.Time{}}
	server := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	for _, address := range []*string{&f.postgresAddress, &f.redisAddress} {
		proxy := toxiproxy.NewProxy(server, *address, testenv.FreeAddress(f), *address)
		f.must(proxy.Start())
		f.Cleanup(proxy.Stop)
		*address = proxy.Listen
		s.proxies = append(s.proxies, proxy)
	}
	s.running = f.workers(3)
	return s
}

// awake lists the workers that are not frozen.
func (s *storm) awake() []*process {
	return slices.DeleteFunc(slices.Clone(s.running), func(p *process) bool { return time.Now().Before(s.thaw[p]) })
}

// victim picks a worker that is awake and, if it can, one that has a job.
func (s *storm) victim() *process {
	awake := s.awake()
	s.random.Shuffle(len(awake), func(i, j int) { awake[i], awake[j] = awake[j], awake[i] })
	for _, p := range awake {
		if get[bool](s.fleet, `SELECT EXISTS (SELECT FROM fiedler.workers WHERE pid = $1 AND running > 0)`, p.pid()) {
			return p
		}
	}
	return awake[0]
}

func (s *storm) replace(p *process) {
	next := s.worker()
	s.running[slices.Index(s.running, p)] = next
	s.ready(next)
}

func (s *storm) kill() {
	p := s.victim()
	p.kill()
	s.replace(p)
}

func (s *storm) terminate() {
	p := s.victim()
	p.signal(syscall.SIGTERM)
	<-p.exited
	if !p.cmd.ProcessState.Success() {
		s.Errorf("after SIGTERM a worker ended with %s", p.cmd.ProcessState)
	}
	s.replace(p)
}

// freeze lets other faults happen meanwhile, but leaves a worker awake for them.
func (s *storm) freeze() {
	p := s.victim()
	p.signal(syscall.SIGSTOP)
	s.thaw[p] = time.Now().Add(pastLease)
	time.AfterFunc(pastLease, func() { p.signal(syscall.SIGCONT) })
	for len(s.awake()) == 0 {
		time.Sleep(time.Second)
	}
}

func (s *storm) flush() {
	s.must(s.redisClient().FlushAll(s.Context()).Err())
}

func (s *storm) stopRedis() {
	s.redis.Stop()
	time.Sleep(s.outage)
	s.redis.Start()
}

func (s *storm) crashPostgres() {
	s.postgres.Crash()
	s.postgres.Start()
	s.db.Reset()
}

func (s *storm) cut() {
	for _, proxy := range s.proxies {
		proxy.Stop()
		s.must(proxy.Start())
	}
}
