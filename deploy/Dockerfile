# From the top of the repository:
#   docker build -f deploy/Dockerfile -t wordladder:0.2.0 .
# Run it with a token file that user 10001 can read:
#   docker run -p 50051:50051 -v wordladder-data:/data -v "$PWD/admin.txt:/admin.txt:ro" \
#     wordladder:0.2.0 serve --admin-token-file /admin.txt
# Or with no token, for this machine alone:
#   docker run -p 127.0.0.1:50051:50051 -v wordladder-data:/data wordladder:0.2.0 serve --allow-anonymous
# The lists are in /data/lists. Docker copies that folder into a new volume. In a folder of the host,
# make it yourself, for user 10001: the server takes its absence for a wrong or missing mount.

FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked

FROM debian:bookworm-slim
# The certificates are for S3 over HTTPS.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && install -d -o 10001 -g 10001 /data /data/lists
COPY --from=build /src/target/release/wordladder /usr/local/bin/
COPY --from=build /src/data/SCOWL-COPYRIGHT /usr/share/doc/wordladder/
USER 10001:10001
ENV WORDLADDER_LISTEN=0.0.0.0:50051 WORDLADDER_STORE=/data/lists
VOLUME /data
EXPOSE 50051
ENTRYPOINT ["wordladder"]
CMD ["serve"]
