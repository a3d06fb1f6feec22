VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
BUILD = CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X main.version=$(VERSION)'
FUZZTIME ?= 30s
PLATFORMS = linux-amd64 linux-arm64 darwin-amd64 darwin-arm64

LINT_VERSION = v2.15.0
GOLANGCI_LINT ?= $(CURDIR)/.tools/$(LINT_VERSION)/golangci-lint
MODULES = $(dir $(shell find . -name go.mod -not -path './.*'))

WITH_POSTGRES = go run ./internal/testenv/withpostgres
GO_TEST = $(WITH_POSTGRES) go test
# Tested under the race detector. It slows arithmetic tenfold, so of spectral it sees only the tests of RACE_FITS.
CONCURRENT = ./internal/parallel/... ./internal/localpg/... ./storage/... ./worker/...
RACE_FITS = Threads|Cancel|Panic|FreshRows|EveryDistance

.PHONY: help build demo test test-arm lint bench bench-kmeans bench-tables bench-scale bench-corners bench-wide quality chaos chaos-short load fuzz dist clean servers

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-12s %s\n", $$1, $$2 }' Makefile

build: ## Build bin/fiedler
	$(BUILD) -o bin/fiedler ./cmd/fiedler

demo: build ## Cluster the penguins through Postgres and asynq, then query the result
	@.ci/install postgres
	@set -e; home=$$(mktemp -d); trap 'rm -rf "$$home"' EXIT; chmod 711 "$$home"; \
		export FIEDLER_HOME="$$home" FIEDLER_DATABASE_URL=; \
		show() { printf '\n$$ fiedler %s\n\n' "$$1"; eval "bin/fiedler $$1"; }; \
		show "cluster examples/data/penguins.csv -k 3 --exclude species"; \
		show "sql 'SELECT cluster, count(*) AS penguins, round(avg(confidence)::numeric, 2) AS confidence FROM fiedler_results.penguins GROUP BY 1 ORDER BY 1'"

test: servers ## Run the tests, against a real Postgres and Redis
	@.ci/install cc
	@echo "go test, on the packages that the race detector does not run"
	@$(GO_TEST) $(filter-out $(shell go list $(CONCURRENT)),$(shell go list ./...))
	$(GO_TEST) -race $(CONCURRENT)
	go test -race -run '$(RACE_FITS)' ./spectral
	$(WITH_POSTGRES) go -C e2e test -count 1 ./browser

test-arm: ## Test the kernels and fits as built for arm64, under qemu
	.ci/arm $(ARGS)

lint: $(GOLANGCI_LINT) ## Run gofmt, go vet and golangci-lint on every module
	@unformatted=$$(gofmt -l $$(ls -d */)); [ -z "$$unformatted" ] || { echo "Run gofmt -w on:" $$unformatted; exit 1; }
	@set -e; for module in $(MODULES); do echo "lint $$module"; \
		(cd $$module && go vet -tags chaos ./... && $(GOLANGCI_LINT) run --build-tags chaos --config $(CURDIR)/.golangci.yml ./...); done

$(GOLANGCI_LINT):
	GOBIN=$(dir $@) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

bench: ## Time the fit beside scikit-learn, which it installs in .cache/
	bench/python.sh .cache/python
	go run ./bench fit --python .cache/python/bin/python $(ARGS)

bench-kmeans: servers ## Time a job's fit and refit beside k-means
	bench/python.sh .cache/python
	go run ./bench kmeans --python .cache/python/bin/python $(ARGS)

bench-tables: servers ## Time table to table beside a scikit-learn script
	bench/python.sh .cache/python
	go run ./bench tables --python .cache/python/bin/python $(ARGS)

bench-scale: servers ## Cluster tables of several gigabytes
	go run ./bench scale $(ARGS)

bench-corners: servers ## Time many clusters, exact fits, discrete distances and large graphs
	go run ./bench corners $(ARGS)

bench-wide: servers ## Time every method, input and column type through every interface
	go run ./bench wide $(ARGS)

quality: ## Score the clusters on every family of sets, beside the peers
	go run ./bench quality $(ARGS)

chaos: servers ## Run 500 jobs through killed workers and servers
	go -C e2e test -tags chaos -count 1 -parallel 8 -timeout 40m -v -run TestChaos ./chaos

chaos-short: servers ## Run the short form of chaos
	go -C e2e test -tags chaos -count 1 -parallel 8 -timeout 15m -v -run TestChaos -short ./chaos

load: servers ## Measure the throughput and latency of workers
	go -C e2e test -tags chaos -count 1 -timeout 40m -v -run 'TestLoad|TestSpeedUp' ./chaos

fuzz: ## Run each fuzz target for FUZZTIME
	@set -e; grep -rHo '^func Fuzz[A-Za-z]*' --include '*_test.go' $$(ls -d */) | while IFS=': ' read -r file _ target; do \
		go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) ./$$(dirname $$file); done

dist: build ## Build the release archives in dist/
	rm -rf dist
	mkdir -p dist/completions
	for shell in bash zsh fish; do bin/fiedler completion $$shell > dist/completions/fiedler.$$shell; done
	set -e; for platform in $(PLATFORMS); do name=fiedler-$(VERSION)-$$platform; \
		export GOOS=$${platform%-*} GOARCH=$${platform#*-} CGO_ENABLED=0; \
		$(BUILD) -o dist/$$name/fiedler ./cmd/fiedler; \
		cp -R LICENSE NOTICE README.md CHANGELOG.md docs dist/completions dist/$$name; \
		mkdir dist/$$name/examples; cp -R examples/data dist/$$name/examples; \
		.ci/licenses dist/$$name/licenses; \
		tar -C dist -czf dist/$$name.tar.gz $$name; rm -r dist/$$name; done
	rm -r dist/completions
	cd dist && shasum -a 256 *.tar.gz > SHA256SUMS

clean: ## Remove what the other targets built
	rm -rf bin dist .tools .cache

servers:
	@.ci/install postgres redis
