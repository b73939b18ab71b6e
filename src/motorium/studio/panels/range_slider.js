// A QRange whose handles move by the pointer's displacement. QRange itself centers a pressed handle
// on the pointer, which on a long recording shifts it by seconds.
export default {
  template: `
    <div class="range-slider" @pointerdown.capture="startDrag" @pointermove="moveHandle"
         @lostpointercapture="drag = null" @mousedown.capture="suppressOnHandle"
         @touchstart.capture="suppressOnHandle" @click.capture="suppressOnHandle">
      <q-range :model-value="bounds" :min="0" :max="max" :step="step" @update:model-value="setBounds" />
    </div>`,
  props: { modelValue: Object, max: Number, step: Number },
  emits: ["update:model-value"],
  data: (component) => ({ bounds: component.modelValue, drag: null }),

  watch: {
    modelValue(bounds) {
      if (!this.drag) this.bounds = bounds;
    },
  },

  methods: {
    setBounds(bounds) {
      this.bounds = bounds;
      this.$emit("update:model-value", bounds);
    },

    suppressOnHandle(event) {
      if (event.target.closest(".q-slider__thumb")) event.stopPropagation();
    },

    startDrag({ target, pointerId, clientX }) {
      const handle = target.closest(".q-slider__thumb");
      if (!handle) return;
      handle.setPointerCapture(pointerId);
      const [startHandle, endHandle] = this.$el.querySelectorAll(".q-slider__thumb");
      const distanceTo = (element) => {
        const { left, right } = element.getBoundingClientRect();
        return Math.abs(clientX - (left + right) / 2);
      };
      // Handles may overlap, so the nearer one is dragged, not the topmost.
      const { min, max } = this.bounds;
      const [origin, fixed] = distanceTo(startHandle) < distanceTo(endHandle) ? [min, max] : [max, min];
      this.drag = { originX: clientX, origin, fixed };
    },

    moveHandle({ clientX }) {
      if (!this.drag) return;
      const { originX, origin, fixed } = this.drag;
      const trackWidth = this.$el.querySelector(".q-slider__track").clientWidth;
      const stepCount = Math.round((((clientX - originX) / trackWidth) * this.max) / this.step);
      const moved = Math.min(Math.max(origin + stepCount * this.step, 0), this.max);
      this.setBounds({ min: Math.min(moved, fixed), max: Math.max(moved, fixed) });
    },
  },
};
