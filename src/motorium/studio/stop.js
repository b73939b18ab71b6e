// Stop sends its own HTTP request, since a click event is lost if the WebSocket has just dropped.
const NOTIFICATION = { position: "top-left", classes: "notification" };
const ERROR_DISPLAY_DURATION_MS = 10000;
const PENDING_DELAY_MS = 400; // A running graph responds well within this time.
const PENDING_MESSAGE = "Not stopped yet! No response from the ROS graph; still trying.";

export default {
  template: `<q-btn class="stop" label="Stop" icon="stop_circle" color="negative" no-caps unelevated
                    title="Or press Escape" @click="requestStop" />`,
  props: { url: String, isRobotMoving: Boolean },

  mounted() {
    addEventListener("keydown", this.handleKey, true);
  },

  methods: {
    // Escape also closes a list or cancels an input method. It then stops only a moving robot.
    handleKey({ key, repeat, isComposing }) {
      const hasOtherUse = isComposing || document.querySelector("[role=combobox][aria-expanded=true]");
      if (key === "Escape" && !repeat && (this.isRobotMoving || !hasOtherUse)) this.requestStop();
    },

    async requestStop() {
      let dismissPending;
      const timer = setTimeout(() => {
        dismissPending = Quasar.Notify.create({ ...NOTIFICATION, type: "negative", message: PENDING_MESSAGE, timeout: 0 });
      }, PENDING_DELAY_MS);
      const errorMessage = await fetch(this.url, { method: "POST" }).then(
        (response) => (response.ok ? "" : response.text()),
        () => "The studio cannot be reached.",
      );
      clearTimeout(timer);
      dismissPending?.();
      if (errorMessage) {
        const message = `Not stopped! ${errorMessage}`;
        Quasar.Notify.create({ ...NOTIFICATION, type: "negative", message, timeout: ERROR_DISPLAY_DURATION_MS });
      }
    },
  },
};
