FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN make build VERSION=$VERSION

# Alpine's wget serves the health check.
FROM alpine:3.22
COPY --from=build /src/bin/fiedler /usr/local/bin/fiedler
USER 65532:65532
ENTRYPOINT ["fiedler"]
CMD ["worker"]
