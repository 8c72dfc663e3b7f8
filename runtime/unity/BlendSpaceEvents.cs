// Passes each footstep and marker on once, although Unity fires it from every clip of a blend.
// SPDX-License-Identifier: MIT
using System;
using System.Collections.Generic;
using UnityEngine;
using UnityEngine.Events;

namespace BlendSpaces.EXPORT_ID
{
    /// <summary>Listen to onEvent, or give any script on or above this object an OnBlendSpaceEvent(string).</summary>
    public class BlendSpaceEvents : MonoBehaviour
    {
        [Serializable]
        public class NamedEvent : UnityEvent<string> { }

        // At most four clips play in a state, so the heaviest always has more than this.
        const float LeastWeight = 0.2f;

        public NamedEvent onEvent = new NamedEvent();

        readonly Dictionary<string, float> quietUntil = new Dictionary<string, float>();

        /// <summary>The float is half of the seconds until the clip has this event again.</summary>
        public void BlendSpaceClipEvent(AnimationEvent fired)
        {
            float until;
            string name = fired.stringParameter;
            if (fired.animatorClipInfo.weight < LeastWeight) return;
            if (quietUntil.TryGetValue(name, out until) && Time.time < until) return;
            quietUntil[name] = Time.time + fired.floatParameter / Math.Max(GetComponent<Animator>().speed, 0.01f);
            onEvent.Invoke(name);
            SendMessageUpwards("OnBlendSpaceEvent", name, SendMessageOptions.DontRequireReceiver);
        }
    }
}
