// The parts of Apache ECharts that the report draws with.
import { getInstanceByDom, init, use } from "echarts/core";
import { BarChart, GraphChart, LineChart, SankeyChart, ScatterChart } from "echarts/charts";
import { GraphicComponent, GridComponent, TooltipComponent } from "echarts/components";
import { CanvasRenderer } from "echarts/renderers";

use([
  BarChart, GraphChart, LineChart, SankeyChart, ScatterChart,
  GraphicComponent, GridComponent, TooltipComponent,
  CanvasRenderer,
]);
window.echarts = { getInstanceByDom, init };
