#!/bin/sh
# Rebuilds echarts.min.js and LICENSE from npm. Needs Node.js.
# Change the versions here, run it, then run the tests of cmd/internal/report.
set -eu
echarts=6.1.0
esbuild=0.28.2

here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp "$here/parts.js" .
npm install --silent --ignore-scripts "echarts@$echarts" "esbuild@$esbuild"
npx esbuild parts.js --bundle --minify --legal-comments=none --outfile="$here/echarts.min.js" \
  --define:process.env.NODE_ENV='"production"' \
  --banner:js="/* Apache ECharts $echarts, (c) The Apache Software Foundation, Apache-2.0. Includes ZRender, (c) Baidu Inc., and parts of d3, (c) Mike Bostock, both BSD-3-Clause. */"
cd node_modules
tail -n +1 echarts/NOTICE echarts/LICENSE echarts/licenses/LICENSE-d3 zrender/LICENSE tslib/LICENSE.txt >"$here/LICENSE"
