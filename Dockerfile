FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /out/remit ./cmd/remit && mkdir /out/home

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /out/remit /usr/local/bin/remit
COPY --from=build --chown=nonroot:nonroot /out/home /var/lib/remit
ENV REMIT_HOME=/var/lib/remit
VOLUME /var/lib/remit
EXPOSE 7420
ENTRYPOINT ["remit"]
CMD ["serve", "--config", "/etc/remit/remit.yaml"]
