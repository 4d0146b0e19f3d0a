# From the repository's root: docker build -f deploy/Dockerfile -t IMAGE .
ARG BASE=node:24-slim

FROM ${BASE} AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --include=dev --ignore-scripts --no-audit --no-fund
COPY . .
RUN node scripts/set-up.js && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM ${BASE}
ENV NODE_ENV=production
WORKDIR /app
COPY --from=build /app/package.json /app/LICENSE ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/examples examples
COPY --from=build /app/dist dist
RUN ln -s /app/dist/src/cli/main.js /usr/local/bin/quorate
# A number, so that a kubelet can tell that it is not root.
USER 65532:65532
EXPOSE 7420 7421 7422 10250
ENTRYPOINT ["quorate"]
CMD ["serve"]
