FROM golang:1.26 AS build
WORKDIR /src
COPY . .
ARG VERSION=devel
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.version=${VERSION}" -o /out/fleetvet ./cmd/fleetvet \
    && install -D -m 644 /etc/ssl/certs/ca-certificates.crt /out/etc/ssl/certs/ca-certificates.crt \
    && install -d -m 1777 /out/tmp

FROM scratch
COPY --from=build /out /
USER 65532:65532
ENV XDG_CACHE_HOME=/tmp
ENTRYPOINT ["/fleetvet"]
