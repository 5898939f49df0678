#!/bin/sh
# Verify one customer, with curl. Exits 0 if the sale may go ahead.
#
#   EDGE_URL=http://127.0.0.1:8470 EDGE_TOKEN=... examples/till.sh SUBJECT REFERENCE
#
# Over TLS, also set CURL_CA_BUNDLE to edge-verify-ca.crt. Needs jq.
set -eu

call() {
    path=$1
    shift
    outcome=$(curl --silent --show-error --fail-with-body "$EDGE_URL$path" \
        --header "Authorization: Bearer $EDGE_TOKEN" "$@") || {
        printf '%s\n' "$outcome" >&2
        exit 2
    }
}

field() {
    printf '%s' "$outcome" | jq -r "$1"
}

# jq builds the JSON, so that any name stays text.
request=$(jq -n --arg subject "$1" --arg reference "$2" '{$subject, $reference}')
call /v1/verify --json "$request"
until [ "$(field .done)" = true ]; do
    call "/v1/sessions/$(field .id)?wait=30"
done

field '"\(.status): \(.advice)"'
[ "$(field .proceed)" = true ]
