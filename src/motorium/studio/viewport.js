// Renders the frames of viewport.py with three.js, on demand. Lengths are in meters, and z is up.
import { CSS2DObject, CSS2DRenderer, OrbitControls, THREE } from "nicegui-scene";

const UP_AXIS = new THREE.Vector3(0, 0, 1);
const VERTICAL_FOV_DEG = 28;
const MIN_ASPECT_RATIO = 0.85; // A narrower view zooms out, so that outstretched arms fit.
const BONE_RADIUS_M = 0.026;
const HEAD_INDEX = 2; // Of the joint that carries a person's label.
const FLOOR_GRID_SIZE_M = 6; // In cells of half a meter.
const SLOW_RENDER_THRESHOLD_MS = 25; // Slower rendering is throttled.
const FRAME_TIMEOUT_MS = 5000; // After this long without a frame, the image is marked as frozen.
const FOCUS_TIME_CONSTANT_S = 1.5; // Of the low-pass filter with which the floor follows the figure.
const FOCUS_UPDATE_PERIOD_MS = 200; // Between filter steps once no more frames arrive.
const FOCUS_SNAP_DISTANCE_M = 1.0; // A larger error bypasses the filter.
const FOCUS_TOLERANCE = 0.01; // Meters plus radians. The filter stops below it.

const alignWithZ = (geometry) => geometry.rotateX(Math.PI / 2);
const GEOMETRY_FACTORIES = {
  box: (...sides) => new THREE.BoxGeometry(...sides),
  sphere: (radius) => new THREE.SphereGeometry(radius, 20, 12),
  cylinder: (radius, length) => alignWithZ(new THREE.CylinderGeometry(radius, radius, length, 28)),
  capsule: (radius, length) => alignWithZ(new THREE.CapsuleGeometry(radius, length, 6, 20)),
  mesh(vertices, faces) {
    const indexed = new THREE.BufferGeometry().setIndex(faces);
    indexed.setAttribute("position", new THREE.Float32BufferAttribute(vertices, 3));
    const flatShaded = indexed.toNonIndexed();
    flatShaded.computeVertexNormals();
    return flatShaded;
  },
};

const createMaterial = (color, options) => new THREE.MeshLambertMaterial({ color, ...options });

function addMesh(parent, geometry, material) {
  const mesh = new THREE.Mesh(geometry, material);
  mesh.castShadow = !material.transparent;
  parent.add(mesh);
  return mesh;
}

// A pose is x, y, z, then a quaternion's x, y, z, w.
function setPose(object, pose) {
  object.position.fromArray(pose);
  object.quaternion.fromArray(pose, 3);
}

// Each of the following add functions returns a function that updates or hides what it added.

function addRobot(world, shapes, overrideMaterial) {
  const groupsByBody = new Map();
  for (const { body, geometry, pose, color } of shapes) {
    if (!groupsByBody.has(body)) {
      groupsByBody.set(body, new THREE.Group());
      world.add(groupsByBody.get(body));
    }
    const shapeColor = new THREE.Color().setRGB(...color, THREE.SRGBColorSpace);
    setPose(addMesh(groupsByBody.get(body), geometry, overrideMaterial ?? createMaterial(shapeColor)), pose);
  }
  return (poses) =>
    groupsByBody.forEach((group, body) => {
      group.visible = Boolean(poses);
      if (poses) setPose(group, poses[body]);
    });
}

function addPerson(world, bones, jointRadii) {
  const material = createMaterial("white");
  const jointMeshes = jointRadii.map((radius) => addMesh(world, GEOMETRY_FACTORIES.sphere(radius), material));
  const boneMeshes = bones.map(() => addMesh(world, GEOMETRY_FACTORIES.cylinder(BONE_RADIUS_M, 1), material));
  const markedMaterial = createMaterial("white", { emissive: "#777" });
  return (points, color, markedJoints = []) => {
    if (color) material.color.set(color);
    jointMeshes.forEach((mesh, jointIndex) => {
      mesh.visible = Boolean(points?.[jointIndex]);
      mesh.material = markedJoints.includes(jointIndex) ? markedMaterial : material;
      if (mesh.visible) mesh.position.fromArray(points[jointIndex]);
    });
    boneMeshes.forEach((mesh, boneIndex) => {
      const [start, end] = bones[boneIndex].map((jointIndex) => jointMeshes[jointIndex]);
      const boneVector = end.position.clone().sub(start.position);
      mesh.visible = start.visible && end.visible;
      mesh.material = end.material;
      mesh.position.copy(start.position).addScaledVector(boneVector, 0.5);
      mesh.scale.z = boneVector.length();
      mesh.quaternion.setFromUnitVectors(UP_AXIS, boneVector.normalize());
    });
  };
}

function addPeople(world, bones, jointRadii) {
  const figurePool = [];
  return (people = []) => {
    while (figurePool.length < people.length) {
      const label = new CSS2DObject(document.createElement("span"));
      label.center.set(0.5, 1.6);
      world.add(label);
      figurePool.push({ update: addPerson(world, bones, jointRadii), label });
    }
    figurePool.forEach(({ update, label }, index) => {
      const { name, points, color, marked } = people[index] ?? {};
      const labelPosition = points?.[HEAD_INDEX] ?? points?.find(Boolean);
      update(points, color, marked);
      label.element.textContent = labelPosition ? name : "";
      if (labelPosition) label.position.fromArray(labelPosition);
    });
  };
}

// The floor's grid is fixed in the scene, and the keep-out boxes move with the base.
function addLimits(world) {
  const grid = new THREE.GridHelper(FLOOR_GRID_SIZE_M, 2 * FLOOR_GRID_SIZE_M, "#333f55", "#333f55");
  const base = new THREE.Group();
  const material = createMaterial("#ff5c5c", { transparent: true, opacity: 0.18, depthWrite: false });
  world.add(alignWithZ(grid), base);
  return (limits) => {
    grid.visible = Number.isFinite(limits?.floorHeight);
    if (!limits) return;
    const [x, y, heading] = limits.basePose;
    grid.position.set(Math.round(x), Math.round(y), limits.floorHeight ?? 0);
    base.position.set(x, y, 0);
    base.rotation.z = heading;
    for (const { position, size } of limits.boxes.slice(base.children.length)) {
      addMesh(base, GEOMETRY_FACTORIES.box(...size), material).position.fromArray(position);
    }
  };
}

function addObjects(world) {
  const unitBox = GEOMETRY_FACTORIES.box(1, 1, 1);
  const unitCylinder = GEOMETRY_FACTORIES.cylinder(0.5, 1);
  const obstacleMaterial = createMaterial("#8794a8", { transparent: true, opacity: 0.3, depthWrite: false });
  const meshPool = [];
  return (objects = []) => {
    while (meshPool.length < objects.length) {
      const label = new CSS2DObject(document.createElement("span"));
      label.position.z = 0.5;
      label.center.set(0.5, 1.1);
      const material = createMaterial("white");
      meshPool.push({ mesh: addMesh(world, unitCylinder, material).add(label), material, label });
    }
    meshPool.forEach(({ mesh, material, label }, index) => {
      mesh.visible = index < objects.length;
      if (!mesh.visible) return;
      const { name, position, size, color, isObstacle } = objects[index];
      material.color.setRGB(...color, THREE.SRGBColorSpace);
      mesh.position.fromArray(position);
      mesh.scale.fromArray(size);
      mesh.geometry = isObstacle ? unitBox : unitCylinder;
      mesh.material = isObstacle ? obstacleMaterial : material;
      mesh.castShadow = !isObstacle;
      label.element.textContent = isObstacle ? "" : name;
    });
  };
}

// Return a scene with lights and a floor, scaled for a figure of this height.
function createScene(height) {
  const scene = new THREE.Scene();
  const ambientLight = new THREE.HemisphereLight("white", "#66728a", 1.8);
  const keyLight = new THREE.DirectionalLight("white", 1.9);
  ambientLight.position.copy(UP_AXIS);
  keyLight.position.set(1.7, -0.5, 2.2).multiplyScalar(height);
  keyLight.castShadow = true;
  Object.assign(keyLight.shadow.camera, { left: -height, right: height, top: height, bottom: -height });
  const floor = addMesh(scene, new THREE.CircleGeometry(0.55 * height, 64), createMaterial("#333f55"));
  Object.assign(floor, { castShadow: false, receiveShadow: true });
  floor.position.z = -0.002;
  return scene.add(ambientLight, keyLight);
}

// Return a function that moves `world` one filter step toward having the focus at the origin.
// That function returns whether another step is needed.
function createFocusFilter(yawGroup, world) {
  let lastUpdateMs = -Infinity;
  return ([x, y, z, heading]) => {
    const elapsedS = (performance.now() - lastUpdateMs) / 1000;
    lastUpdateMs = performance.now();
    const positionError = new THREE.Vector3(-x, -y, -z).sub(world.position);
    const yawDifference = -heading - yawGroup.rotation.z;
    const yawError = Math.atan2(Math.sin(yawDifference), Math.cos(yawDifference));
    const distance = positionError.length();
    const gain = distance > FOCUS_SNAP_DISTANCE_M ? 1 : 1 - Math.exp(-elapsedS / FOCUS_TIME_CONSTANT_S);
    world.position.addScaledVector(positionError, gain);
    yawGroup.rotation.z += yawError * gain;
    return distance + Math.abs(yawError) > FOCUS_TOLERANCE;
  };
}

export default {
  template: `<div class="viewport" :class="{ frozen: isFrozen }"></div>`,
  data: () => ({ isFrozen: false }),
  props: { url: String, bones: Array, radii: Array, height: Number },

  async mounted() {
    this.resetWatchdog();
    const canvas = document.createElement("canvas");
    const context = canvas.getContext("webgl2");
    if (!context) {
      this.$el.textContent = "The 3D view needs WebGL 2, which this browser does not provide.";
      return;
    }
    const renderer = new THREE.WebGLRenderer({ canvas, context, alpha: true });
    const labelRenderer = new CSS2DRenderer();
    renderer.shadowMap.enabled = true;
    renderer.setPixelRatio(devicePixelRatio);
    this.$el.append(canvas, labelRenderer.domElement);

    const world = new THREE.Group();
    const yawGroup = new THREE.Group().add(world);
    const scene = createScene(this.height).add(yawGroup);
    const camera = new THREE.PerspectiveCamera(VERTICAL_FOV_DEG, 1, 0.05, 100);
    camera.up.copy(UP_AXIS);
    camera.position.set(2.85, 1.0, 1.1).multiplyScalar(this.height);
    const controls = new OrbitControls(camera, canvas);
    controls.target.set(0, 0, 0.58 * this.height);
    controls.update();

    const shapes = this.url ? await (await fetch(this.url)).json() : [];
    for (const shape of shapes) shape.geometry = GEOMETRY_FACTORIES[shape.type](...shape.args);
    const translucency = { transparent: true, opacity: 0.55, emissive: "#0d6b80" };
    const depthBias = { polygonOffset: true, polygonOffsetFactor: -1, polygonOffsetUnits: -1 };
    const updatersByFrameKey = {
      person: addPerson(world, this.bones, this.radii),
      robot: addRobot(world, shapes),
      preview: addRobot(world, shapes, createMaterial("#38d5f5", { ...translucency, ...depthBias })),
      objects: addObjects(world),
      people: addPeople(world, this.bones, this.radii),
      limits: addLimits(world),
    };
    const stepFocus = createFocusFilter(yawGroup, world);

    let frame = {};
    let renderRequestId = 0;
    let focusTimerId = 0;
    const renderScene = () => {
      renderRequestId = 0;
      for (const [key, update] of Object.entries(updatersByFrameKey)) update(frame[key], frame.color);
      yawGroup.scale.setScalar(frame.scale ?? 1);
      clearTimeout(focusTimerId);
      if (frame.focus && stepFocus(frame.focus)) focusTimerId = setTimeout(requestRender, FOCUS_UPDATE_PERIOD_MS);
      renderer.render(scene, camera);
      labelRenderer.render(scene, camera);
    };
    const requestRender = () => (renderRequestId ||= requestAnimationFrame(renderScene));
    this.setFrame = (nextFrame) => {
      frame = nextFrame;
      requestRender();
    };
    controls.addEventListener("change", requestRender);
    new ResizeObserver(([{ contentRect }]) => {
      renderer.setSize(contentRect.width, contentRect.height);
      labelRenderer.setSize(contentRect.width, contentRect.height);
      camera.aspect = contentRect.width / contentRect.height;
      camera.zoom = Math.min(1, camera.aspect / MIN_ASPECT_RATIO);
      camera.updateProjectionMatrix();
      requestRender();
    }).observe(this.$el);
  },

  methods: {
    resetWatchdog() {
      clearTimeout(this.watchdogId);
      this.isFrozen = false;
      this.watchdogId = setTimeout(() => (this.isFrozen = true), FRAME_TIMEOUT_MS);
    },

    async renderFrame(frame) {
      const startMs = performance.now();
      this.resetWatchdog();
      this.setFrame?.(frame);
      await new Promise(requestAnimationFrame);
      // Without a GPU, idle for as long as rendering took: the robot's nodes need the CPU too.
      const durationMs = performance.now() - startMs;
      setTimeout(() => this.$emit("rendered"), durationMs > SLOW_RENDER_THRESHOLD_MS ? durationMs : 0);
    },
  },
};
